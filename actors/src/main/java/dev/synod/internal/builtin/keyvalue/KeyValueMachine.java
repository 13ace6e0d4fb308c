package dev.synod.internal.builtin.keyvalue;

import dev.synod.internal.builtin.keyvalue.StoreCommand.Condition;
import dev.synod.internal.builtin.keyvalue.StoreCommand.Update;
import dev.synod.internal.builtin.keyvalue.StoreCommand.Write;
import dev.synod.machine.Applied;
import dev.synod.machine.MachineContext;
import dev.synod.machine.StreamingStateMachine;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.NavigableSet;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Applies the commands of one key-value store. Each change of a key is one event. */
public final class KeyValueMachine
    implements StreamingStateMachine<StoreState, StoreCommand, StoreReply, StorePiece> {
  /** A store's machine has this before the store's name. */
  public static final String NAME_PREFIX = "synod.kv.";

  static final Duration HELD_FOR = Duration.ofMinutes(10);
  static final int EXPIRED_AT_ONCE = 1000;

  private static final long HELD_BYTES = 64L << 20;
  private static final String EXPIRE_TIMER = "expire";
  private static final String FORGET_TIMER = "forget";

  private final long heldBytes;

  public KeyValueMachine() {
    this(HELD_BYTES);
  }

  KeyValueMachine(long heldBytes) {
    this.heldBytes = heldBytes;
  }

  @Override
  public StoreState emptyState() {
    return new StoreState(heldBytes, true);
  }

  @Override
  public Optional<StoreState> emptyChecksums() {
    return Optional.of(new StoreState(heldBytes, false));
  }

  @Override
  public Applied<StoreState, StoreReply> apply(
      StoreState store, StoreCommand command, MachineContext<StoreCommand> context) {
    if (command instanceof Write write) {
      return Applied.of(store, write(store, write, context));
    }
    if (command instanceof StoreCommand.Hold) {
      store.held.hold(context.lastOffset());
      return Applied.of(store, new StoreReply.Held(context.lastOffset()));
    }
    if (command instanceof StoreCommand.LimitSize limit) {
      store.sizeLimit = limit.bytes();
    } else if (command instanceof StoreCommand.Expire) {
      expire(store, context);
    } else if (command instanceof StoreCommand.Forget forget) {
      store.held.forgetThrough(forget.through());
      if (!store.held.isEmpty()) {
        forgetLater(context);
      }
    } else {
      throw new IllegalArgumentException(command + " is not a command");
    }
    return Applied.of(store, size(store));
  }

  @Override
  public StoreReply query(StoreState store, StoreCommand query) {
    if (query instanceof StoreCommand.Get get) {
      PackedItem item = store.contents.get(get.key());
      return new StoreReply.Page(item == null ? List.of() : List.of(item.unpack()), false);
    } else if (query instanceof StoreCommand.ReadKeys keys) {
      return store.read(keys);
    } else if (query instanceof StoreCommand.ReadHeld held) {
      return store.read(held);
    } else if (query instanceof StoreCommand.Measure) {
      return size(store);
    }
    throw new IllegalArgumentException(query + " is not a query");
  }

  private static StoreReply write(
      StoreState store, Write write, MachineContext<StoreCommand> context) {
    for (Condition condition : write.conditions()) {
      if (store.revisionOf(condition.key()) != condition.revision()) {
        return written(store, write, false, 0);
      }
    }
    var changes = new Changes(store, context);
    for (Update update : write.updates()) {
      changes.add(update);
    }
    // A store over its limit must still take the writes that shrink it.
    long needed = store.contents.bytes() + changes.growth;
    if (changes.growth > 0 && needed > store.sizeLimit) {
      return new StoreReply.Full(needed, store.sizeLimit);
    }
    return written(store, write, true, changes.commit());
  }

  private static StoreReply written(StoreState store, Write write, boolean applied, int changes) {
    var revisions = new ArrayList<Long>(write.conditions().size() + write.updates().size());
    write.conditions().forEach(condition -> revisions.add(store.revisionOf(condition.key())));
    write.updates().forEach(update -> revisions.add(store.revisionOf(update.key())));
    return new StoreReply.Written(applied, changes, revisions, write.hashOfKeys());
  }

  /** One timer serves all keys. It is never later than the soonest of them, and may be earlier. */
  private static void expire(StoreState store, MachineContext<StoreCommand> context) {
    long now = context.now().toEpochMilli();
    var changes = new Changes(store, context);
    int expired = 0;
    for (PackedItem item : store.contents.expiring()) {
      if (item.expiresAt > now || expired++ == EXPIRED_AT_ONCE) {
        expireAt(item.expiresAt, context);
        break;
      }
      changes.add(new Update(item.key, Optional.empty(), 0));
    }
    changes.commit();
  }

  private static void expireAt(long time, MachineContext<StoreCommand> context) {
    Duration left = Duration.between(context.now(), Instant.ofEpochMilli(time));
    context.schedule(
        EXPIRE_TIMER, left.isNegative() ? Duration.ZERO : left, new StoreCommand.Expire());
  }

  private static void forgetLater(MachineContext<StoreCommand> context) {
    context.schedule(FORGET_TIMER, HELD_FOR, new StoreCommand.Forget(context.lastOffset()));
  }

  private static StoreReply size(StoreState store) {
    return new StoreReply.Size(store.contents.keys(), store.contents.bytes(), store.sizeLimit);
  }

  /** The changes of one command. The context may throw, so the store is changed last of all. */
  private static final class Changes {
    private record Change(Update update, @Nullable PackedItem item, long revision) {}

    private final StoreState store;
    private final MachineContext<StoreCommand> context;
    private final List<Change> changes = new ArrayList<>(1);
    private long growth;
    private long soonestExpiry = Long.MAX_VALUE;
    private boolean replacesHeld;

    Changes(StoreState store, MachineContext<StoreCommand> context) {
      this.store = store;
      this.context = context;
    }

    void add(Update update) {
      PackedItem old = store.contents.get(update.key());
      long revision = context.lastOffset() + changes.size() + 1;
      if (old != null) {
        growth -= old.weight();
        replacesHeld |= store.held.wants(old);
      }
      if (update.value().isPresent()) {
        var item =
            PackedItem.of(new Item(update.key(), update.value().get(), revision, expiryOf(update)));
        growth += item.weight();
        changes.add(new Change(update, item, revision));
      } else if (old != null) {
        changes.add(new Change(update, null, revision));
      }
    }

    /** Rounded up, so that no key expires early. */
    private long expiryOf(Update update) {
      if (update.timeToLive() == 0) {
        return Item.NEVER;
      }
      long expiry = context.now().plusNanos(999_999).toEpochMilli() + update.timeToLive();
      soonestExpiry = Math.min(soonestExpiry, expiry);
      return expiry;
    }

    /** Returns how many keys have changed. */
    int commit() {
      for (int index = 0; index < changes.size(); index++) {
        Update update = changes.get(index).update();
        context.emit(new Changed(update.key(), update.value(), index == changes.size() - 1));
      }
      NavigableSet<PackedItem> expiring = store.contents.expiring();
      if (soonestExpiry < (expiring.isEmpty() ? Long.MAX_VALUE : expiring.first().expiresAt)) {
        expireAt(soonestExpiry, context);
      }
      if (replacesHeld && store.held.isEmpty()) {
        forgetLater(context);
      }
      for (Change change : changes) {
        PackedItem item = change.item();
        PackedItem old =
            item == null ? store.contents.remove(change.update().key()) : store.contents.put(item);
        if (old != null && store.held.wants(old)) {
          store.held.keep(new HeldValues.Replaced(old, change.revision()));
        }
      }
      return changes.size();
    }
  }

  @Override
  public Object comparable(StoreState store) {
    return List.of(store.contents.checksum(), store.held.checksum(), store.sizeLimit);
  }

  @Override
  public Iterator<StorePiece> pieces(StoreState store) {
    return store.pieces();
  }

  @Override
  public StoreState addPiece(StoreState store, StorePiece piece) {
    store.add(piece);
    return store;
  }
}
