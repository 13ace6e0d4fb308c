package dev.synod.cluster.internal.link;

import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.dataformat.cbor.databind.CBORMapper;
import com.fasterxml.jackson.datatype.jdk8.Jdk8Module;
import dev.synod.status.GroupStatus;
import dev.synod.status.NodeStatus;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.List;

/**
 * A status with as many of its groups as fit one message.
 *
 * @param more whether groups with later names were left out
 */
public record StatusPage(NodeStatus status, boolean more) {
  private static final int MAX_PROBLEM_CHARS = 2000;

  /** Lenient, so that one release can read another's status during an upgrade. */
  private static final ObjectMapper CBOR =
      CBORMapper.builder()
          .addModule(new Jdk8Module())
          .disable(DeserializationFeature.FAIL_ON_UNKNOWN_PROPERTIES)
          .build();

  /** The page of the groups whose names sort after {@code after}. */
  static byte[] encode(NodeStatus status, String after, long maxBytes) throws IOException {
    List<GroupStatus> rest =
        status.groups().stream()
            .filter(group -> group.name().compareTo(after) > 0)
            .map(StatusPage::abridged)
            .toList();
    for (int count = rest.size(); ; count /= 2) {
      var page = new StatusPage(withGroups(status, rest.subList(0, count)), count < rest.size());
      byte[] bytes = CBOR.writeValueAsBytes(page);
      if (bytes.length <= maxBytes || count <= 1) {
        return bytes;
      }
    }
  }

  static StatusPage decode(byte[] bytes) {
    try {
      return CBOR.readValue(bytes, StatusPage.class);
    } catch (IOException e) {
      throw new UncheckedIOException("The voter's status is unreadable", e);
    }
  }

  public static NodeStatus withGroups(NodeStatus status, List<GroupStatus> groups) {
    return new NodeStatus(
        status.nodeId(),
        status.role(),
        status.clusterId(),
        status.voters(),
        status.changingTo(),
        status.leader(),
        status.ready(),
        status.problem(),
        status.storageError(),
        status.droppedMessages(),
        groups);
  }

  /** A problem may quote a user's exception, of any length. */
  private static GroupStatus abridged(GroupStatus group) {
    return new GroupStatus(
        group.name(),
        group.leader(),
        group.epoch(),
        group.decided(),
        group.applied(),
        group.lag(),
        group.pendingCalls(),
        group.problem().map(StatusPage::abridged));
  }

  private static String abridged(String text) {
    return text.codePointCount(0, text.length()) <= MAX_PROBLEM_CHARS
        ? text
        : text.substring(0, text.offsetByCodePoints(0, MAX_PROBLEM_CHARS)) + " [cut]";
  }
}
