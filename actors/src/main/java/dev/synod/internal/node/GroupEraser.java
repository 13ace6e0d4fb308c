package dev.synod.internal.node;

import java.util.List;
import java.util.Set;
import java.util.function.Consumer;
import org.apache.pekko.actor.typed.ActorRef;
import org.apache.pekko.actor.typed.Behavior;
import org.apache.pekko.actor.typed.Terminated;
import org.apache.pekko.actor.typed.javadsl.Adapter;
import org.apache.pekko.actor.typed.javadsl.Behaviors;

/** Erases all that one group has stored on this voter, says whether it could, and stops. */
final class GroupEraser {
  /** Each of a group's places in storage. */
  private static final List<String> LAYERS =
      List.of("epoch-change", "epoch-consensus", "consensus", "machine", "evidence");

  /** Those that belong to a {@code SnapshotKeeper}, which has further places for its parts. */
  private static final Set<String> KEEPERS = Set.of("machine", "evidence");

  private record Erased() {}

  private final Consumer<Boolean> whole;
  private int erased;
  private int ended;

  static Behavior<?> create(NodeContext node, String group, Consumer<Boolean> whole) {
    return Behaviors.<Erased>setup(
        context -> {
          ActorRef<Erased> self = context.getSelf();
          for (String layer : LAYERS) {
            var props =
                StoreEraser.props(
                    node.store(layer, group),
                    KEEPERS.contains(layer),
                    () -> self.tell(new Erased()));
            Adapter.watch(context, Adapter.actorOf(context, props, layer));
          }
          var eraser = new GroupEraser(whole);
          return Behaviors.receive(Erased.class)
              .onAnyMessage(eraser::uponErased)
              .onSignal(Terminated.class, eraser::uponTerminated)
              .build();
        });
  }

  private GroupEraser(Consumer<Boolean> whole) {
    this.whole = whole;
  }

  private Behavior<Erased> uponErased(Erased layer) {
    erased++;
    return Behaviors.same();
  }

  private Behavior<Erased> uponTerminated(Terminated layer) {
    if (++ended < LAYERS.size()) {
      return Behaviors.same();
    }
    whole.accept(erased == ended);
    return Behaviors.stopped();
  }
}
