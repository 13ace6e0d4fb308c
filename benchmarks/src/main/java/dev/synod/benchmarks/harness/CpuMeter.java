package dev.synod.benchmarks.harness;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.LongSupplier;
import java.util.stream.IntStream;

/** Measures who uses the machine's processors from now on. */
public final class CpuMeter {
  private static final double NANOS_PER_TICK = 1e7;
  private static final double DISTURBED_PERCENT = 15;

  /**
   * The use of the processors in an interval.
   *
   * @param nodePercent of one core, for each node
   * @param otherPercent of the machine, for all but the nodes: the kernel, other programs, steal
   */
  public record Use(List<Double> nodePercent, double otherPercent, boolean disturbed) {
    public double meanNodePercent() {
      return nodePercent.stream().mapToDouble(percent -> percent).average().orElseThrow();
    }
  }

  private record Ticks(long idle, long total) {
    static Ticks read() throws IOException {
      String line = Files.readAllLines(Path.of("/proc/stat")).get(0);
      long[] ticks =
          Arrays.stream(line.split(" +")).skip(1).limit(8).mapToLong(Long::parseLong).toArray();
      return new Ticks(ticks[3] + ticks[4], Arrays.stream(ticks).sum());
    }
  }

  private final List<LongSupplier> nodes = new ArrayList<>();
  private final long[] nodeNanos;
  private final Ticks machine = Ticks.read();
  private final long start = System.nanoTime();

  public CpuMeter(List<MemberJvm> nodes) throws IOException {
    this(nodes, List.of());
  }

  /** The other processes count as nodes, after those. */
  public CpuMeter(List<MemberJvm> members, List<ProcessHandle> others) throws IOException {
    members.forEach(member -> nodes.add(member::cpuNanos));
    others.forEach(
        other -> nodes.add(() -> other.info().totalCpuDuration().orElseThrow().toNanos()));
    nodeNanos = nodes.stream().mapToLong(LongSupplier::getAsLong).toArray();
  }

  public Use read() throws IOException {
    long elapsed = System.nanoTime() - start;
    Ticks now = Ticks.read();
    long[] used =
        IntStream.range(0, nodes.size())
            .mapToLong(i -> nodes.get(i).getAsLong() - nodeNanos[i])
            .toArray();
    long total = now.total() - machine.total();
    long busy = total - (now.idle() - machine.idle());
    double other = 100 * (busy - Arrays.stream(used).sum() / NANOS_PER_TICK) / total;
    return new Use(
        Arrays.stream(used).mapToObj(nanos -> 100.0 * nanos / elapsed).toList(),
        other,
        other > DISTURBED_PERCENT);
  }
}
