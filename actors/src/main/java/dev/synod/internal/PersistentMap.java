package dev.synod.internal;

import java.util.AbstractMap;
import java.util.Comparator;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import scala.collection.immutable.TreeMap;
import scala.jdk.javaapi.CollectionConverters;
import scala.math.Ordering;

/**
 * An immutable map whose changed copies share its structure, so that a large one can be published
 * after every change. It is a balanced tree, so no choice of keys makes it slow.
 */
public final class PersistentMap<K extends Comparable<K>, V> extends AbstractMap<K, V> {
  private final TreeMap<K, V> tree;

  private PersistentMap(TreeMap<K, V> tree) {
    this.tree = tree;
  }

  /** Costs nothing if the map is persistent already. */
  public static <K extends Comparable<K>, V> PersistentMap<K, V> copyOf(Map<K, V> map) {
    if (map instanceof PersistentMap<K, V> persistent) {
      return persistent;
    }
    var tree = new TreeMap<K, V>(Ordering.comparatorToOrdering(Comparator.<K>naturalOrder()));
    for (Entry<K, V> entry : map.entrySet()) {
      tree = tree.updated(entry.getKey(), entry.getValue());
    }
    return new PersistentMap<>(tree);
  }

  public PersistentMap<K, V> with(K key, V value) {
    return new PersistentMap<>(tree.updated(key, value));
  }

  public PersistentMap<K, V> without(K key) {
    return new PersistentMap<>(tree.removed(key));
  }

  @Override
  public @Nullable V get(Object key) {
    return view().get(key);
  }

  @Override
  public boolean containsKey(Object key) {
    return view().containsKey(key);
  }

  @Override
  public int size() {
    return tree.size();
  }

  @Override
  public Set<Entry<K, V>> entrySet() {
    return view().entrySet();
  }

  private Map<K, V> view() {
    return CollectionConverters.asJava(tree);
  }
}
