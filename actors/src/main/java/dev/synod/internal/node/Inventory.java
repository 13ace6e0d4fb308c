package dev.synod.internal.node;

import dev.synod.internal.Encoded;
import dev.synod.internal.storage.Store;
import dev.synod.paxos.LoggedBehavior;
import dev.synod.paxos.StoredState;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.function.Consumer;
import org.apache.pekko.actor.typed.Behavior;
import org.apache.pekko.actor.typed.javadsl.ActorContext;
import org.apache.pekko.actor.typed.javadsl.Behaviors;
import org.apache.pekko.persistence.typed.javadsl.CommandHandler;
import org.apache.pekko.persistence.typed.javadsl.EventHandler;

/**
 * Remembers which machines' groups may have something in this voter's storage. A group is listed
 * before its first write and until its last record is erased. So the roster need not remember what
 * it has deleted, however long a voter is down, and a crash leaves no erasure half done for good.
 */
public final class Inventory
    extends LoggedBehavior<Inventory.Change, Inventory.Change, Inventory.Contents> {
  public sealed interface Change extends Encoded {}

  public record Added(List<String> groups) implements Change {}

  public record Erased(String group) implements Change {}

  public record Contents(long events, List<String> groups) implements StoredState {
    Contents after(Change change) {
      var ids = new LinkedHashSet<>(groups);
      if (change instanceof Added added) {
        ids.addAll(added.groups());
      } else {
        ids.remove(((Erased) change).group());
      }
      return new Contents(events + 1, List.copyOf(ids));
    }
  }

  private final Consumer<Contents> listener;

  /** The listener is told the contents on recovery, and once each change is stored. */
  static Behavior<Change> create(Store store, Consumer<Contents> listener) {
    return Behaviors.setup(context -> new Inventory(context, store, listener));
  }

  private Inventory(ActorContext<Change> context, Store store, Consumer<Contents> listener) {
    super(context, store);
    this.listener = listener;
  }

  @Override
  public Contents emptyState() {
    return new Contents(0, List.of());
  }

  @Override
  public EventHandler<Contents, Change> eventHandler() {
    return Contents::after;
  }

  @Override
  public CommandHandler<Change, Change, Contents> commandHandler() {
    return (contents, change) -> store(change).thenRun(listener::accept);
  }

  @Override
  protected void uponRecovery(Contents contents) {
    listener.accept(contents);
  }
}
