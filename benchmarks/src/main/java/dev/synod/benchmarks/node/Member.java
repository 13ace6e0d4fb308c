package dev.synod.benchmarks.node;

import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.IntStream;

/** One node's place in a cluster. The first ids are the voters, and any others are clients. */
public record Member(int id, int voterCount, int firstPort, Path dir, Path sharedMemory) {
  /** Each member may bind this many consecutive ports, from the port of its address. */
  public static final int PORTS = 5;

  public InetSocketAddress address(int member) {
    return new InetSocketAddress(InetAddress.getLoopbackAddress(), firstPort + member * PORTS);
  }

  public List<InetSocketAddress> voters() {
    return IntStream.range(0, voterCount).mapToObj(this::address).toList();
  }
}
