package dev.synod.internal.digest;

import dev.synod.internal.digest.Form.Composite;
import dev.synod.internal.digest.Form.Leaf;
import java.util.ArrayList;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.ToLongFunction;
import org.jspecify.annotations.Nullable;

/**
 * Hashes a value that has a cycle. Each part gets a hash of what lies within a few references of
 * it, and the result covers the set of those hashes. So it depends neither on the order of the
 * visit nor on which equal parts are shared. It needs memory for every part.
 */
final class GraphWalk {
  private static final int REACH = 8;
  private static final Hash OUT_OF_REACH = new Hash(1, 1, false);

  private static final class Vertex {
    Hash hash;

    Vertex(Hash hash) {
      this.hash = hash;
    }
  }

  private record Branch(Vertex vertex, Object value, Composite form, List<Vertex> parts) {
    Hash refined() {
      var fold = new Fold(form);
      parts.forEach(part -> fold.add(part.hash));
      return fold.finish();
    }
  }

  private final IdentityHashMap<Object, Vertex> seen = new IdentityHashMap<>();
  private final List<Branch> branches = new ArrayList<>();

  private GraphWalk() {}

  static Hash hash(Object root, Consumer<Form> onForm) {
    var graph = new GraphWalk();
    Vertex top = graph.vertexOf(root);
    for (int next = 0; next < graph.branches.size(); next++) {
      Branch branch = graph.branches.get(next);
      onForm.accept(branch.form());
      branch
          .form()
          .parts(branch.value())
          .forEachRemaining(part -> branch.parts().add(graph.vertexOf(part)));
    }
    for (int round = 0; round < REACH; round++) {
      graph.refine();
    }
    return new Hash(
        Mixing.pair(top.hash.exact(), graph.sumOfDistinct(Hash::exact)),
        Mixing.pair(top.hash.content(), graph.sumOfDistinct(Hash::content)),
        false);
  }

  private Vertex vertexOf(@Nullable Object value) {
    if (value == null) {
      return new Vertex(Hash.NULL);
    }
    Form form = Forms.of(value);
    if (form instanceof Leaf leaf) {
      return new Vertex(leaf.hash(value));
    }
    Vertex vertex = seen.get(value);
    if (vertex == null) {
      // What is empty must be blank from the start, or it would differ from null at the edge of
      // reach.
      var composite = (Composite) form;
      vertex = new Vertex(isShallow(value) ? new TreeWalk(value).hash() : OUT_OF_REACH);
      seen.put(value, vertex);
      branches.add(new Branch(vertex, value, composite, new ArrayList<>()));
    }
    return vertex;
  }

  /** Whether it has no parts, or wraps a leaf. */
  private static boolean isShallow(Object value) {
    Form form = Forms.of(value);
    if (form instanceof Form.Wrapper wrapper) {
      Object inside = wrapper.inside().apply(value);
      return inside == null || Forms.of(inside) instanceof Leaf;
    }
    return !((Composite) form).parts(value).hasNext();
  }

  private void refine() {
    List<Hash> refined = branches.stream().map(Branch::refined).toList();
    for (int i = 0; i < refined.size(); i++) {
      branches.get(i).vertex().hash = refined.get(i);
    }
  }

  private long sumOfDistinct(ToLongFunction<Hash> half) {
    return branches.stream()
        .map(branch -> branch.vertex().hash)
        .filter(hash -> !hash.blank() && hash.content() != 0)
        .mapToLong(half)
        .distinct()
        .sum();
  }
}
