package dev.synod.cluster.internal.link;

import dev.synod.internal.protocol.LinkMessage.Offer;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.pekko.util.ByteString;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The other voters' offers, kept for this voter's next start. If its host dies without closing a
 * connection, their Artery goes on writing into the dead ones, and cannot offer again for many
 * minutes. Losing the file costs only that.
 */
final class StoredOffers {
  static final String FILE = "link-offers";

  private static final Logger LOG = LoggerFactory.getLogger(Link.class);
  private static final Pattern LINE = Pattern.compile("(\\S+:\\d+) (\\d{1,5}) (\\p{XDigit}{64})");

  private final Optional<Path> directory;
  private final String owner;
  private final Executor blocking;
  private final Map<String, Offer> offers = new ConcurrentHashMap<>();

  /** Reads the file, so it blocks. */
  StoredOffers(Optional<Path> directory, String owner, Executor blocking) {
    this.directory = directory;
    this.owner = owner;
    this.blocking = blocking;
    directory.ifPresent(this::read);
  }

  Optional<Offer> of(String address) {
    return Optional.ofNullable(offers.get(address));
  }

  void put(String address, Offer offer) {
    if (!offer.equals(offers.put(address, offer))) {
      writeSoon();
    }
  }

  void remove(String address) {
    if (offers.remove(address) != null) {
      writeSoon();
    }
  }

  private void read(Path from) {
    try {
      List<String> lines = Files.readAllLines(from.resolve(FILE));
      if (lines.indexOf(heading(from, from.resolve(FILE))) == 0) {
        lines.stream().map(LINE::matcher).filter(Matcher::matches).forEach(this::add);
      }
    } catch (NoSuchFileException firstStart) {
      // Artery will bring the offers.
    } catch (IOException e) {
      LOG.info("Ignoring {}: {}", from.resolve(FILE), e.toString());
    }
  }

  /** A copy of the directory must be admitted by Artery first, whichever address it claims. */
  private String heading(Path parent, Path file) throws IOException {
    return "%s in %s/%s"
        .formatted(
            owner, Files.getAttribute(parent, "unix:ino"), Files.getAttribute(file, "unix:ino"));
  }

  private void add(Matcher line) {
    ByteString secret = ByteString.fromArrayUnsafe(HexFormat.of().parseHex(line.group(3)));
    offers.put(line.group(1), new Offer(Integer.parseInt(line.group(2)), secret));
  }

  private void writeSoon() {
    directory.ifPresent(to -> blocking.execute(() -> write(to)));
  }

  private synchronized void write(Path to) {
    var lines = new ArrayList<String>();
    offers.forEach(
        (address, offer) ->
            lines.add(
                address
                    + " "
                    + offer.port()
                    + " "
                    + HexFormat.of().formatHex(offer.secret().toArray())));
    try {
      // Only its owner can read a temporary file.
      Path staged = Files.createTempFile(to, FILE, ".tmp");
      try {
        lines.add(0, heading(to, staged));
        Files.write(staged, lines);
        Files.move(staged, to.resolve(FILE), StandardCopyOption.ATOMIC_MOVE);
      } finally {
        Files.deleteIfExists(staged);
      }
    } catch (IOException e) {
      LOG.info("Cannot write {}: {}", to.resolve(FILE), e.toString());
    }
  }
}
