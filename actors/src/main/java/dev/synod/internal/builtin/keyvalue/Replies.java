package dev.synod.internal.builtin.keyvalue;

import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.function.Function;

/** Converts the replies of calls. */
public final class Replies {
  private Replies() {}

  /** Unlike {@code thenApply}, it fails with the exception itself, as Synod's other calls do. */
  public static <A, B> CompletionStage<B> map(CompletionStage<A> call, Function<A, B> convert) {
    var result = new CompletableFuture<B>();
    var unused =
        call.whenComplete(
            (reply, failure) -> {
              if (failure != null) {
                result.completeExceptionally(failure);
                return;
              }
              try {
                result.complete(convert.apply(reply));
              } catch (Throwable e) {
                result.completeExceptionally(e);
              }
            });
    return result;
  }
}
