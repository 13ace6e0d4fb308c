package dev.synod.internal.replication;

import static dev.synod.fixture.Cast.A;
import static dev.synod.fixture.Cast.B;
import static dev.synod.fixture.Cast.C;
import static dev.synod.fixture.Cast.X;
import static dev.synod.fixture.Cast.Y;
import static dev.synod.fixture.Cast.Z;
import static dev.synod.fixture.Cast.valueWith;

import dev.synod.paxos.EpochMessage.Decided;
import dev.synod.paxos.EpochMessage.Read;
import dev.synod.paxos.EpochMessage.Write;
import dev.synod.paxos.LoggedEpochConsensus.Learn;
import dev.synod.paxos.ProcessId;
import dev.synod.paxos.StubbornBroadcast;
import dev.synod.paxos.StubbornLinks;
import dev.synod.paxos.Topic;
import dev.synod.paxos.Value;
import java.time.Duration;
import java.util.List;
import org.assertj.core.api.ListAssert;
import org.junit.jupiter.api.Test;

/** Who gets which WRITE and DECIDED, and when. The window is 8 KiB. */
class FollowersTest extends ReplicatorFixture {
  private static final Value LARGE = valueWith("v".repeat(1024));
  private static final Duration SHORTLY = Duration.ofMillis(20);

  @Test
  void aReadIsBroadcastStubbornlyAsInTheBook() {
    var topic = Topic.of("READ");
    var read = new Read(A, 4, 1);
    upon(new Replicator.Requested(new StubbornBroadcast.Broadcast(topic, List.of(A, C), read)))
        .containsExactly(
            new StubbornLinks.Send(topic, A, read), new StubbornLinks.Send(topic, C, read));
    upon(new Replicator.Requested(new StubbornBroadcast.Stop(topic, List.of(C))))
        .containsExactly(new StubbornLinks.Stop(topic, C));
  }

  @Test
  void aWriteIsRepeatedToEachFollowerUntilItAcceptsOrTheSlotIsDecided() {
    lead().isEmpty();
    upon(write(1, X)).containsExactly(repeated(B, 1, X), repeated(C, 1, X), toSelf(1, X));
    upon(acceptedBy(A, 1), acceptedBy(B, 1), acceptedBy(B, 1)).containsExactly(retired(B, 1));
    upon(decided(1)).containsExactly(told(A, 1), retired(C, 1));
  }

  @Test
  void aFollowerOutsideTheMajorityGetsChosenSlotsInOneMessage() {
    lead();
    decideWith(B, 1, X);
    upon(write(2, Y)).containsExactly(repeated(B, 2, Y), toSelf(2, Y));
    upon(acceptedBy(A, 2), acceptedBy(B, 2), decided(2));
    decideWith(B, 3, Z);
    after(SHORTLY).contains(sent(C, new Learn(A, 1, List.of(Y, Z), 3)));
  }

  @Test
  void aWriteThatTheMajorityLeavesUnansweredSoonGoesToTheRest() {
    lead();
    decideWith(B, 1, X);
    upon(write(2, Y));
    after(SHORTLY).contains(repeated(C, 2, Y));
  }

  @Test
  void followersHearDecidedAtOnceIfOneWaitsAndOtherwiseShortly() {
    lead();
    decideWith(B, 1, X).contains(told(A, 1)).doesNotContain(told(B, 1), told(C, 1));
    after(SHORTLY).containsExactly(told(B, 1), told(C, 1));
    upon(new Replicator.Urgent(2));
    decideWith(B, 2, Y).contains(told(A, 2), told(B, 2), told(C, 2));
  }

  @Test
  void aSilentFollowerIsSentOneWindowAndTheRestWhenItCatchesUp() {
    lead();
    for (long slot = 1; slot <= 7; slot++) {
      decideWith(B, slot, LARGE).contains(repeated(C, slot, LARGE));
    }
    upon(write(8, LARGE)).containsExactly(repeated(B, 8, LARGE), toSelf(8, LARGE));
    upon(new Replicator.Reached(C, 7)).containsExactly(repeated(C, 8, LARGE));
  }

  @Test
  void theLeaderIsSentEveryWriteHoweverFarBehindItsOwnDiskIs() {
    lead();
    for (long slot = 1; slot <= 10; slot++) {
      upon(write(slot, LARGE)).contains(toSelf(slot, LARGE));
      upon(acceptedBy(B, slot), acceptedBy(C, slot), decided(slot));
    }
  }

  @Test
  void stopAllRetiresEveryTransmissionAndWhatWasHeldBack() {
    lead();
    decideWith(B, 1, X);
    upon(write(2, Y));
    upon(STOP_ALL).containsExactly(new StubbornLinks.StopAll());
    after(Duration.ofSeconds(5)).isEmpty();
  }

  private ListAssert<Object> decideWith(ProcessId follower, long slot, Value value) {
    return upon(write(slot, value), acceptedBy(A, slot), acceptedBy(follower, slot), decided(slot));
  }

  private static Object repeated(ProcessId to, long slot, Value value) {
    return new StubbornLinks.Send(Topic.write(slot), to, new Write(A, 4, slot, value, slot - 1));
  }

  private static Object toSelf(long slot, Value value) {
    return sent(A, new Write(A, 4, slot, value, slot - 1));
  }

  private static Object retired(ProcessId to, long slot) {
    return new StubbornLinks.Stop(Topic.write(slot), to);
  }

  private static Object told(ProcessId to, long through) {
    return sent(to, new Decided(A, 4, through));
  }
}
