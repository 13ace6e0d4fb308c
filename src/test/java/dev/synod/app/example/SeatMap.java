package dev.synod.app.example;

import dev.synod.app.example.Holds.Changed;
import dev.synod.app.example.Holds.Command;
import dev.synod.app.example.Holds.Hall;
import dev.synod.app.example.Holds.Reply;
import dev.synod.app.example.Holds.ShowHall;
import dev.synod.machine.Emitted;
import dev.synod.machine.MachineRef;
import java.time.Duration;
import org.apache.pekko.NotUsed;
import org.apache.pekko.stream.javadsl.Source;

final class SeatMap {
  private SeatMap() {}

  /** The seats that are taken now, and then every change, with none missed or repeated. */
  static Source<Changed, NotUsed> of(MachineRef<Command, Reply> holds) {
    return Source.lazyCompletionStage(
            () -> holds.queryAtOffset(new ShowHall(), Duration.ofSeconds(10)))
        .flatMapConcat(
            answer ->
                Source.from(((Hall) answer.reply()).takenAt().keySet())
                    .map(seat -> new Changed(seat, true))
                    .concat(holds.events(Changed.class, answer.offset()).map(Emitted::event)));
  }
}
