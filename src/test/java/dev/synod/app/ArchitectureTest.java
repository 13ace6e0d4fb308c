package dev.synod.app;

import static com.tngtech.archunit.core.domain.JavaClass.Predicates.resideInAPackage;
import static com.tngtech.archunit.core.domain.JavaClass.Predicates.resideOutsideOfPackage;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static com.tngtech.archunit.library.dependencies.SlicesRuleDefinition.slices;
import static org.assertj.core.api.Assertions.assertThat;

import com.tngtech.archunit.core.domain.JavaClass;
import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.domain.JavaCodeUnit;
import com.tngtech.archunit.core.domain.JavaField;
import com.tngtech.archunit.core.domain.JavaMember;
import com.tngtech.archunit.core.domain.JavaModifier;
import com.tngtech.archunit.core.domain.JavaType;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import com.tngtech.archunit.library.dependencies.SliceAssignment;
import com.tngtech.archunit.library.dependencies.SliceIdentifier;
import dev.synod.journal.StorageException;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** Rules for all modules at once. This module is the only one that sees them all. */
class ArchitectureTest {
  /** All that users may name, apart from the book's layers. Each line is a promise to them. */
  private static final List<String> API =
      List.of(
          "cluster.Backup",
          "cluster.Backup$Machine",
          "cluster.Backup$Progress",
          "cluster.DecisionKey",
          "cluster.HeldLease",
          "cluster.KeyValue",
          "cluster.KeyValue$Change",
          "cluster.KeyValue$Entry",
          "cluster.KeyValue$Page",
          "cluster.KeyValue$Size",
          "cluster.KeyValueTransaction",
          "cluster.KeyValueTransaction$Result",
          "cluster.Synod",
          "cluster.SynodDowningProvider",
          "cluster.SynodLease",
          "cluster.SynodMetrics",
          "cluster.SynodReadinessCheck",
          "cluster.SynodSingleton",
          "cluster.SynodSingleton$Options",
          "journal.Inspection",
          "journal.Inspection$Damage",
          "journal.Inspection$History",
          "journal.Inspection$Position",
          "journal.Inspection$SegmentSummary",
          "journal.Inspection$Snapshot",
          "journal.JournalPlugin",
          "journal.SnapshotStorePlugin",
          "journal.StorageException",
          "journal.StorageException$Damaged",
          "journal.StorageException$Locked",
          "journal.StorageException$NewerFormat",
          "machine.Applied",
          "machine.AtOffset",
          "machine.Emitted",
          "machine.EventsExpiredException",
          "machine.MachineContext",
          "machine.MachineDeletedException",
          "machine.MachineException",
          "machine.MachineFamily",
          "machine.MachineRef",
          "machine.NotAppliedException",
          "machine.OutcomeUnknownException",
          "machine.RequestId",
          "machine.StateMachine",
          "machine.StreamingStateMachine",
          "status.GroupStatus",
          "status.NodeStatus",
          "status.NodeStatus$Role",
          "status.NodeStatus$Route",
          "testkit.RecordingContext",
          "testkit.RecordingContext$Scheduled",
          "testkit.Simulator",
          "testkit.Simulator$Failure",
          "testkit.Simulator$Replay",
          "testkit.Simulator$Report",
          "testkit.TestCluster",
          "testkit.WithSynod");

  private static final JavaClasses APP = new ClassFileImporter().importPackages("dev.synod.app");

  private static final JavaClasses LIBRARY =
      new ClassFileImporter()
          .withImportOption(ImportOption.Predefined.DO_NOT_INCLUDE_TESTS)
          .importPackages("dev.synod")
          .that(resideOutsideOfPackage("dev.synod.app.."));

  private static final List<JavaClass> EXPORTED =
      LIBRARY.stream().filter(type -> isVisible(type) && !isInternal(type)).toList();

  @Test
  void everyPublicTypeOutsideInternalIsListedOrIsTheBooks() {
    assertThat(EXPORTED)
        .filteredOn(type -> !type.getPackageName().equals("dev.synod.paxos"))
        .map(type -> type.getName().substring("dev.synod.".length()))
        .containsExactlyInAnyOrderElementsOf(API);
  }

  @Test
  void noSignatureThatUsersSeeMentionsAnInternalType() {
    assertThat(EXPORTED)
        .isNotEmpty()
        .allSatisfy(
            type ->
                assertThat(signaturesOf(type).flatMap(t -> t.getAllInvolvedRawTypes().stream()))
                    .as(type.getName())
                    .filteredOn(ArchitectureTest::isInternal)
                    .isEmpty());
  }

  @Test
  void theCommandLineTheDemoAndTheirTestsUseOnlyThePublicApi() {
    noClasses().should().dependOnClassesThat(resideInAPackage("dev.synod..internal..")).check(APP);
  }

  @Test
  void packagesImportInOneDirection() {
    slices().matching("dev.synod.(**)").should().beFreeOfCycles().check(APP);
    slices().assignedFrom(new Packages()).should().beFreeOfCycles().check(LIBRARY);
  }

  /** The marker that binds a record to Synod's serializer is the one supertype left out. */
  private static Stream<JavaType> signaturesOf(JavaClass type) {
    var types = new ArrayList<JavaType>(type.getTypeParameters());
    type.getSuperclass().ifPresent(types::add);
    types.addAll(type.getInterfaces());
    types.removeIf(supertype -> supertype.getName().equals("dev.synod.internal.Encoded"));
    // All members, since those of a hidden superclass can be called too.
    for (JavaMember member : type.getAllMembers()) {
      if (!isVisible(member.getModifiers())) {
        continue;
      }
      if (member instanceof JavaField field) {
        types.add(field.getType());
      } else if (member instanceof JavaCodeUnit code) {
        types.add(code.getReturnType());
        types.addAll(code.getParameterTypes());
        types.addAll(code.getTypeParameters());
        types.addAll(code.getExceptionTypes());
      }
    }
    return types.stream();
  }

  private static boolean isInternal(JavaClass type) {
    return resideInAPackage("dev.synod..internal..").test(type);
  }

  private static boolean isVisible(JavaClass type) {
    return isVisible(type.getModifiers())
        && type.getEnclosingClass().map(ArchitectureTest::isVisible).orElse(true);
  }

  private static boolean isVisible(Set<JavaModifier> modifiers) {
    return modifiers.contains(JavaModifier.PUBLIC) || modifiers.contains(JavaModifier.PROTECTED);
  }

  /**
   * The journal's API lies both above its internals, as the plugins, and below them, as the
   * exception that they throw. So that exception counts as a package of its own.
   */
  private static final class Packages implements SliceAssignment {
    @Override
    public SliceIdentifier getIdentifierOf(JavaClass type) {
      if (!resideInAPackage("dev.synod..").test(type)) {
        return SliceIdentifier.ignore();
      }
      return SliceIdentifier.of(
          type.isAssignableTo(StorageException.class) ? "StorageException" : type.getPackageName());
    }

    @Override
    public String getDescription() {
      return "the library's packages";
    }
  }
}
