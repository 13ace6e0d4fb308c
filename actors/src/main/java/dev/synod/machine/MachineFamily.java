package dev.synod.machine;

import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletionStage;

/**
 * The machines whose names start with one prefix, such as one for each tenant. Every voter runs all
 * that exist, each from its own factory. It is safe to share between threads.
 *
 * <p>Names are given whole, with the prefix.
 */
public interface MachineFamily<C, R> {
  /**
   * The way to call the machine, which is created if there is none. It works on clients too, and is
   * cheap enough to call for each request.
   *
   * @throws IllegalArgumentException if the name is unusable or lacks the prefix
   */
  MachineRef<C, R> init(String name);

  /** The way to call the machine if it exists. It never creates one, and needs a majority. */
  CompletionStage<Optional<MachineRef<C, R>>> find(String name, Duration timeout);

  /** The names of those that exist, in order. It needs a majority. */
  CompletionStage<List<String>> names(Duration timeout);
}
