package dev.synod.app;

import static com.tngtech.archunit.base.DescribedPredicate.not;
import static com.tngtech.archunit.core.domain.JavaClass.Predicates.belongToAnyOf;
import static com.tngtech.archunit.core.domain.JavaClass.Predicates.resideInAPackage;
import static com.tngtech.archunit.core.domain.JavaClass.Predicates.resideInAnyPackage;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static com.tngtech.archunit.library.dependencies.SlicesRuleDefinition.slices;

import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import dev.synod.journal.Inspection;
import dev.synod.journal.StorageException;
import dev.synod.testkit.Simulator;
import org.junit.jupiter.api.Test;

class ArchitectureTest {
  private static final JavaClasses APP = new ClassFileImporter().importPackages("dev.synod.app");

  @Test
  void theCommandLineTheDemoAndTheirTestsUseOnlyThePublicApi() {
    var publicApi =
        resideInAnyPackage(
                "dev.synod.app..", "dev.synod.cluster", "dev.synod.machine", "dev.synod.status")
            .or(belongToAnyOf(Simulator.class, Inspection.class, StorageException.class));
    noClasses()
        .should()
        .dependOnClassesThat(resideInAPackage("dev.synod..").and(not(publicApi)))
        .check(APP);
  }

  @Test
  void packagesImportInOneDirection() {
    slices().matching("dev.synod.(**)").should().beFreeOfCycles().check(APP);
  }
}
