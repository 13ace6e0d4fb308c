package dev.synod.benchmarks.node;

import java.io.Serializable;

/** How many calls a load keeps in flight, their size, and how many threads make them. */
public record Workload(int inFlight, int bytes, int threads) implements Serializable {
  public Workload {
    if (inFlight < 1 || bytes < Long.BYTES || bytes > 1 << 20) {
      throw new IllegalArgumentException("A workload has 1 or more calls of 8 B to 1 MiB");
    }
  }

  public static Workload of(int inFlight, int bytes) {
    return new Workload(inFlight, bytes, 1);
  }

  /** Reads a text such as {@code 64x128}. */
  public static Workload parse(String text) {
    String[] numbers = text.split("x", -1);
    if (numbers.length != 2) {
      throw new IllegalArgumentException("Write a workload as CALLSxBYTES, such as 64x128");
    }
    return of(Integer.parseInt(numbers[0]), Integer.parseInt(numbers[1]));
  }

  public String label() {
    return inFlight + " x " + (bytes % 1024 == 0 ? bytes / 1024 + " KiB" : bytes + " B");
  }
}
