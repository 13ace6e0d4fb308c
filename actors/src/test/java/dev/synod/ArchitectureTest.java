package dev.synod;

import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static org.assertj.core.api.Assertions.assertThat;

import com.tngtech.archunit.core.domain.JavaClass;
import dev.synod.fixture.Product;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class ArchitectureTest {
  /** From the bottom up. A package may import only those of earlier lines. */
  private static final List<List<String>> LEVELS =
      List.of(
          List.of("internal", "machine", "status"),
          List.of("paxos"),
          List.of("internal.storage", "internal.digest"),
          List.of("internal.protocol", "internal.audit"),
          List.of("internal.events", "internal.timers"),
          List.of("internal.client", "internal.membership", "internal.replication"),
          List.of("internal.snapshot"),
          List.of("internal.log", "internal.membership.identity"),
          List.of("internal.replica", "internal.membership.discovery"),
          List.of(
              "internal.builtin.decision",
              "internal.builtin.keyvalue",
              "internal.builtin.lease",
              "internal.membership.change"),
          List.of("internal.builtin.singleton", "internal.builtin.eviction"),
          List.of("internal.node"),
          List.of("internal.wire"));

  @Test
  void packagesImportOnlyLowerOnesSoThereAreNoCycles() {
    for (JavaClass origin : Product.CLASSES) {
      int level = levelOf(origin);
      assertThat(origin.getDirectDependenciesFromSelf())
          .filteredOn(use -> use.getTargetClass().getPackageName().startsWith("dev.synod."))
          .filteredOn(use -> !use.getTargetClass().getPackageName().equals(origin.getPackageName()))
          .allMatch(use -> levelOf(use.getTargetClass()) < level, "points to a lower level");
    }
  }

  @Test
  void theAlgorithmsKnowNothingOfCallersAndMachines() {
    noClasses()
        .that()
        .resideInAnyPackage("dev.synod.paxos")
        .should()
        .dependOnClassesThat()
        .resideInAnyPackage(
            "dev.synod.internal.protocol", "dev.synod.machine", "dev.synod.internal.membership..")
        .check(Product.CLASSES);
  }

  @Test
  void thereAreNoSocketsOrFiles() {
    noClasses()
        .should()
        .dependOnClassesThat()
        .haveNameMatching(
            "(java\\.(net|nio\\.file|nio\\.channels)|org\\.apache\\.pekko\\.(io|remote|cluster))\\..*"
                + "|java\\.io\\.(RandomAccess)?File.*")
        .check(Product.CLASSES);
  }

  @Test
  void timeAndChanceAreInjected() {
    String forbidden =
        String.join(
            "|",
            "java\\.lang\\.System\\.(nanoTime|currentTimeMillis|identityHashCode).*",
            "java\\.time\\.\\w+\\.(now|system).*",
            "java\\.lang\\.Thread\\.sleep.*",
            "java\\.lang\\.Math\\.random.*",
            "java\\.util\\.UUID\\.randomUUID.*",
            "java\\.util\\.\\w*Random\\.<init>\\(\\)",
            ".*\\.(SecureRandom|ThreadLocalRandom)\\..*");
    assertThat(Product.CLASSES.stream().flatMap(type -> type.getAccessesFromSelf().stream()))
        .isNotEmpty()
        .filteredOn(access -> access.getTarget().getFullName().matches(forbidden))
        .isEmpty();
  }

  private static int levelOf(JavaClass type) {
    String name = type.getPackageName().substring("dev.synod.".length());
    return IntStream.range(0, LEVELS.size())
        .filter(level -> LEVELS.get(level).contains(name))
        .findFirst()
        .orElseThrow(() -> new AssertionError("Give the package " + name + " a level"));
  }
}
