package dev.synod.benchmarks.node;

import dev.synod.machine.Applied;
import dev.synod.machine.StateMachine;
import dev.synod.machine.StreamingStateMachine;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.Iterator;
import java.util.List;
import java.util.SplittableRandom;

/**
 * A machine that makes up a large state. A {@link Shape} adds one MiB of heap to it, bytes only
 * lengthen the log, and the query is a hash of the state.
 */
public class Archive implements StateMachine<Archive.State, Object, Long> {
  private static final int ARRAYS_PER_MIB = 8;

  /** An account, its name and its place in the list take 124 bytes of heap. */
  private static final int ACCOUNTS_PER_MIB = (1 << 20) / 124;

  /** What a state consists of, and how it is written. */
  public enum Shape implements Tally.Cbor {
    ARRAYS,
    RECORDS,
    STREAMED
  }

  public record Account(long id, String name, long balance) {}

  public record State(List<Account> accounts, List<byte[]> arrays) implements Tally.Cbor {}

  private static final class Streamed extends Archive
      implements StreamingStateMachine<State, Object, Long, byte[]> {
    @Override
    public Iterator<byte[]> pieces(State state) {
      return state.arrays().iterator();
    }

    @Override
    public State addPiece(State state, byte[] piece) {
      state.arrays().add(piece);
      return state;
    }
  }

  private Archive() {}

  static Archive of(Shape shape) {
    return shape == Shape.STREAMED ? new Streamed() : new Archive();
  }

  @Override
  public State emptyState() {
    return new State(new ArrayList<>(), new ArrayList<>());
  }

  @Override
  public Applied<State, Long> apply(State state, Object command) {
    if (command == Shape.RECORDS) {
      addAccounts(state.accounts());
    } else if (command instanceof Shape) {
      addArrays(state.arrays());
    }
    return Applied.of(state, 0L);
  }

  @Override
  public Long query(State state, Object query) {
    long hash = state.accounts().hashCode();
    for (byte[] array : state.arrays()) {
      hash = 31 * hash + Arrays.hashCode(array);
    }
    return hash;
  }

  private static void addAccounts(List<Account> accounts) {
    for (int i = 0; i < ACCOUNTS_PER_MIB; i++) {
      long id = accounts.size();
      String name = HexFormat.of().toHexDigits(new SplittableRandom(id).nextLong()).repeat(3);
      accounts.add(new Account(id, name, id * 7));
    }
  }

  private static void addArrays(List<byte[]> arrays) {
    for (int i = 0; i < ARRAYS_PER_MIB; i++) {
      byte[] array = new byte[(1 << 20) / ARRAYS_PER_MIB];
      new SplittableRandom(arrays.size()).nextBytes(array);
      arrays.add(array);
    }
  }
}
