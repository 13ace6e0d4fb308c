package dev.synod.internal.replica;

import dev.synod.internal.digest.Digest;
import dev.synod.internal.protocol.Codec;
import dev.synod.internal.protocol.Payload;
import dev.synod.machine.StreamingStateMachine;
import java.util.Iterator;
import java.util.Objects;
import java.util.Optional;
import java.util.function.LongConsumer;
import org.apache.pekko.util.ByteString;
import org.apache.pekko.util.ByteStringBuilder;
import org.jspecify.annotations.Nullable;

/**
 * The state of a streaming machine. Each piece is read back into a second state as it is written:
 * nothing less would show that the pieces leave something out.
 */
final class PiecewiseEncoding<S, P> implements StateEncoding {
  private static final int GATHERED_BYTES = 64 << 10;

  private final StreamingStateMachine<S, ?, ?, P> machine;
  private final S state;
  private final Codec codec;
  private final Iterator<P> pieces;
  private final HeapReserve reserve;
  private final Dilution dilution = new Dilution();
  private final boolean keepsPieces;
  private S rebuilt;

  PiecewiseEncoding(
      StreamingStateMachine<S, ?, ?, P> machine, S state, Codec codec, LongConsumer taken) {
    reserve = new HeapReserve(taken);
    this.machine = machine;
    this.state = state;
    this.codec = codec;
    Optional<S> checksums = machine.emptyChecksums();
    keepsPieces = checksums.isEmpty();
    rebuilt = checksums.orElseGet(machine::emptyState);
    pieces = machine.pieces(state);
  }

  @SuppressWarnings("unchecked") // The machine made the piece.
  static <S, P> S add(StreamingStateMachine<S, ?, ?, P> machine, S state, Object piece) {
    return Objects.requireNonNull(machine.addPiece(state, (P) piece), "addPiece returned null");
  }

  @Override
  public @Nullable ByteString next() {
    var gathered = new ByteStringBuilder();
    while (gathered.length() < GATHERED_BYTES && pieces.hasNext()) {
      Payload piece = codec.encode(Objects.requireNonNull(pieces.next(), "a piece is null"));
      // Copied at once, since the array may be the state's own, or be used for the next piece.
      gathered.append(ByteString.fromArrayUnsafe(Frames.of(piece).toArray()));
      rebuilt = add(machine, rebuilt, codec.decode(piece));
      if (keepsPieces) {
        reserve.check(piece.bytes().size());
        dilution.add(piece.bytes().size());
      }
    }
    return gathered.isEmpty() ? null : gathered.result().compact();
  }

  @Override
  public Verified readBack() {
    return StateEncoding.verify(state, rebuilt, true, " Check pieces and addPiece, too.");
  }

  /** The digest that {@link #readBack} gives. Only a state that needs it is rebuilt. */
  Digest digest() {
    return Digest.of(
        state,
        true,
        () -> {
          skipToEnd();
          return rebuilt;
        });
  }
}
