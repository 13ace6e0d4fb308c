package dev.synod.testkit.internal.runtime;

import java.lang.reflect.Field;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import org.apache.pekko.dispatch.Envelope;

/**
 * Lists what the actors of one incarnation take from their mailboxes. It leaves out timers, and the
 * storage plugins with their replies.
 */
public final class Deliveries {
  private final List<String> taken = new ArrayList<>();

  /** Watches the actors that are alive now. Pekko offers no way to observe a mailbox. */
  public Deliveries(Incarnation home) throws ReflectiveOperationException {
    for (Object each : (Collection<?>) field(Incarnation.class, "mailboxes").get(home)) {
      var mailbox = (SimulatedMailbox) each;
      if (mailbox.hasMessages()) {
        throw new IllegalStateException(mailbox.path() + " is not at rest");
      }
      field(SimulatedMailbox.class, "messages").set(mailbox, watchedQueue(mailbox));
    }
  }

  /** Each delivery since the last call, as the actor's name and the message's type. */
  public List<String> drain() {
    var all = List.copyOf(taken);
    taken.clear();
    return all;
  }

  private ArrayDeque<Envelope> watchedQueue(SimulatedMailbox mailbox) {
    return new ArrayDeque<>() {
      @Override
      public Envelope pollFirst() {
        Envelope next = super.pollFirst();
        if (next != null && counts(next.message().getClass())) {
          taken.add(
              mailbox.actor().path().name() + ": " + next.message().getClass().getSimpleName());
        }
        return next;
      }
    };
  }

  private static boolean counts(Class<?> message) {
    return !message.getName().startsWith("org.apache.pekko.persistence.")
        && !message.getSimpleName().equals("TimerMsg");
  }

  private static Field field(Class<?> owner, String name) throws NoSuchFieldException {
    Field field = owner.getDeclaredField(name);
    field.setAccessible(true);
    return field;
  }
}
