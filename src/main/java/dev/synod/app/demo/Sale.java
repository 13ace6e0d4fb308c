package dev.synod.app.demo;

import dev.synod.app.example.BoxOffice;
import dev.synod.app.example.Seats.Reserved;
import dev.synod.app.local.LocalCluster;
import dev.synod.app.local.LocalNode;
import dev.synod.app.local.NodeGoneException;
import dev.synod.machine.NotAppliedException;
import dev.synod.machine.OutcomeUnknownException;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;

/** Customers who reserve a seat each, through all the nodes, and try another when one fails. */
final class Sale {
  private static final int AT_ONCE = 9;
  private static final int ATTEMPTS = 8;

  private final LocalCluster cluster;
  private final Map<String, Integer> seats = new ConcurrentHashMap<>();
  private final AtomicInteger confirmed = new AtomicInteger();
  private final AtomicInteger retries = new AtomicInteger();

  Sale(LocalCluster cluster) {
    this.cluster = cluster;
  }

  /** Serves all the customers, and runs {@code halfway} in the thick of it. */
  void run(int customers, Runnable halfway) {
    ExecutorService queue = Executors.newFixedThreadPool(AT_ONCE);
    try {
      IntStream.range(0, customers)
          .mapToObj(
              number ->
                  CompletableFuture.runAsync(
                      () -> {
                        serve(number);
                        if (confirmed.incrementAndGet() == customers / 2) {
                          halfway.run();
                        }
                      },
                      queue))
          .toList()
          .forEach(CompletableFuture::join);
    } finally {
      queue.shutdownNow();
    }
  }

  private void serve(int number) {
    String customer = "customer-" + number;
    for (int attempt = 1; !seats.containsKey(customer); attempt++) {
      List<LocalNode> nodes = cluster.running();
      if (nodes.isEmpty()) {
        throw new IllegalStateException("No node is running");
      }
      try {
        seats.put(customer, reserve(nodes.get((number + attempt) % nodes.size()), customer));
      } catch (CompletionException e) {
        if (attempt == ATTEMPTS || !isWorthRetrying(e)) {
          throw e;
        }
        retries.incrementAndGet();
      }
    }
  }

  private static int reserve(LocalNode node, String customer) {
    return node.call(
            system ->
                new BoxOffice(system)
                    .reserve("order-of-" + customer, customer)
                    .thenApply(reply -> ((Reserved) reply).seat()))
        .join();
  }

  private static boolean isWorthRetrying(CompletionException e) {
    return e.getCause() instanceof NodeGoneException
        || e.getCause() instanceof OutcomeUnknownException
        || e.getCause() instanceof NotAppliedException;
  }

  int retries() {
    return retries.get();
  }

  /** The customers in the order of the seats that they were promised. */
  List<String> promised() {
    var bySeat = new TreeMap<Integer, String>();
    seats.forEach((customer, seat) -> bySeat.put(seat, customer));
    return List.copyOf(bySeat.values());
  }
}
