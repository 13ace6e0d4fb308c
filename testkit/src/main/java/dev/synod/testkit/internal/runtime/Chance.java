package dev.synod.testkit.internal.runtime;

import java.time.Duration;
import java.util.List;
import java.util.SplittableRandom;
import java.util.random.RandomGenerator;

/** Seeded randomness. Bounded draws are defined here because JDKs may change theirs. */
public final class Chance implements RandomGenerator {
  private final SplittableRandom bits;

  public Chance(long seed) {
    bits = new SplittableRandom(seed);
  }

  /** A separate stream, so that draws from one leave the other as it was. */
  public Chance fork() {
    return new Chance(nextLong());
  }

  @Override
  public long nextLong() {
    return bits.nextLong();
  }

  @Override
  public long nextLong(long bound) {
    if (bound <= 0) {
      throw new IllegalArgumentException("the bound must be positive, but is " + bound);
    }
    return (nextLong() >>> 1) % bound;
  }

  @Override
  public long nextLong(long origin, long bound) {
    return origin + nextLong(bound - origin);
  }

  @Override
  public int nextInt(int bound) {
    return (int) nextLong(bound);
  }

  @Override
  public int nextInt(int origin, int bound) {
    return (int) nextLong(origin, bound);
  }

  @Override
  public double nextDouble() {
    return (nextLong() >>> 11) * 0x1.0p-53;
  }

  @Override
  public double nextDouble(double origin, double bound) {
    return origin + nextDouble() * (bound - origin);
  }

  public boolean happens(double probability) {
    return probability > 0 && nextDouble() < probability;
  }

  /** A duration from {@code shortest} to {@code longest}, both included. */
  public Duration between(Duration shortest, Duration longest) {
    return Duration.ofNanos(nextLong(shortest.toNanos(), longest.toNanos() + 1));
  }

  public <T> T pick(List<T> choices) {
    return choices.get(nextInt(choices.size()));
  }
}
