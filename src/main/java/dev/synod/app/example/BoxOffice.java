package dev.synod.app.example;

import dev.synod.app.example.Seats.Command;
import dev.synod.app.example.Seats.Hall;
import dev.synod.app.example.Seats.Reply;
import dev.synod.app.example.Seats.Reserve;
import dev.synod.app.example.Seats.ShowHall;
import dev.synod.cluster.Synod;
import dev.synod.machine.MachineRef;
import dev.synod.machine.RequestId;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletionStage;
import org.apache.pekko.actor.typed.ActorSystem;

/** Sells {@link Seats} from any node. */
public final class BoxOffice {
  private static final Duration TIMEOUT = Duration.ofSeconds(10);

  private final MachineRef<Command, Reply> seats;

  public BoxOffice(ActorSystem<?> system) {
    seats = Synod.get(system).init("seats", new Seats());
  }

  /** Safe to repeat after any failure, on any node: an order gets one seat. */
  public CompletionStage<Reply> reserve(String order, String customer) {
    return seats.ask(RequestId.of(order), new Reserve(customer), TIMEOUT);
  }

  /** Includes every reservation that was confirmed before this call. */
  public CompletionStage<List<String>> customers() {
    return seats.query(new ShowHall(), TIMEOUT).thenApply(hall -> ((Hall) hall).customers());
  }
}
