package dev.synod.paxos;

import com.fasterxml.jackson.annotation.JsonCreator;
import com.fasterxml.jackson.annotation.JsonValue;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.pcollections.TreePMap;

/** An immutable map from slot to entry. It may have gaps. */
public final class Slots {
  static final Slots EMPTY = new Slots(TreePMap.empty());

  private final TreePMap<Long, AcceptedValue> entries;

  private Slots(TreePMap<Long, AcceptedValue> entries) {
    this.entries = entries;
  }

  @JsonCreator(mode = JsonCreator.Mode.DELEGATING)
  static Slots of(List<AcceptedValue> entries) {
    return EMPTY.with(entries);
  }

  @JsonValue
  List<AcceptedValue> toList() {
    return List.copyOf(entries.values());
  }

  Slots with(List<AcceptedValue> added) {
    TreePMap<Long, AcceptedValue> result = entries;
    for (AcceptedValue entry : added) {
      result = result.plus(entry.slot(), entry);
    }
    return new Slots(result);
  }

  Slots above(long slot) {
    return new Slots(entries.tailMap(slot, false));
  }

  Slots through(long slot) {
    return new Slots(entries.headMap(slot, true));
  }

  long last() {
    return entries.isEmpty() ? 0 : entries.lastKey();
  }

  boolean isEmpty() {
    return entries.isEmpty();
  }

  /** Whether the slot holds a value written in that epoch. */
  boolean holds(long slot, long ets) {
    AcceptedValue entry = entries.get(slot);
    return entry != null && entry.valts() == ets;
  }

  Value valueOf(long slot) {
    AcceptedValue entry = entries.get(slot);
    if (entry == null) {
      throw new IllegalStateException("No value is stored for the decided slot " + slot);
    }
    return entry.val();
  }

  /** The lowest entries: as many as fit in one message, and at least one. */
  List<AcceptedValue> page(int maxBytes) {
    var page = new ArrayList<AcceptedValue>();
    long bytes = 0;
    for (AcceptedValue entry : entries.values()) {
      bytes += entry.val().weight();
      if (bytes > maxBytes && !page.isEmpty()) {
        break;
      }
      page.add(entry);
    }
    return page;
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof Slots slots && entries.equals(slots.entries);
  }

  @Override
  public int hashCode() {
    return entries.hashCode();
  }

  @Override
  public String toString() {
    return entries.values().toString();
  }
}
