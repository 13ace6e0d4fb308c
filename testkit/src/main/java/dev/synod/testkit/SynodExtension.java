package dev.synod.testkit;

import com.typesafe.config.Config;
import com.typesafe.config.ConfigFactory;
import dev.synod.cluster.Synod;
import org.junit.jupiter.api.extension.AfterAllCallback;
import org.junit.jupiter.api.extension.AfterEachCallback;
import org.junit.jupiter.api.extension.ExtensionConfigurationException;
import org.junit.jupiter.api.extension.ExtensionContext;
import org.junit.jupiter.api.extension.ExtensionContext.Namespace;
import org.junit.jupiter.api.extension.ParameterContext;
import org.junit.jupiter.api.extension.ParameterResolver;
import org.junit.platform.commons.support.AnnotationSupport;

/** Starts the cluster that {@link WithSynod} describes when a parameter first needs it. */
final class SynodExtension implements ParameterResolver, AfterEachCallback, AfterAllCallback {
  private static final Namespace CLUSTERS = Namespace.create(SynodExtension.class);

  @Override
  public boolean supportsParameter(ParameterContext parameter, ExtensionContext context) {
    Class<?> type = parameter.getParameter().getType();
    return type == TestCluster.class || type == Synod.class;
  }

  /**
   * A store also finds what its class has, but a test that asks for other settings needs its own.
   */
  @Override
  public Object resolveParameter(ParameterContext parameter, ExtensionContext context) {
    TestCluster cluster =
        context
            .getStore(CLUSTERS)
            .getOrComputeIfAbsent(nearest(context), SynodExtension::start, TestCluster.class);
    return parameter.getParameter().getType() == Synod.class ? cluster.synod() : cluster;
  }

  @Override
  public void afterEach(ExtensionContext context) {
    closeOwn(context);
  }

  @Override
  public void afterAll(ExtensionContext context) {
    closeOwn(context);
  }

  /** JUnit closes what is in a store only from 5.13 on. */
  private static void closeOwn(ExtensionContext context) {
    TestCluster own = context.getStore(CLUSTERS).remove(nearest(context), TestCluster.class);
    if (own != null) {
      own.close();
    }
  }

  private static WithSynod nearest(ExtensionContext context) {
    return AnnotationSupport.findAnnotation(context.getElement(), WithSynod.class)
        .orElseGet(() -> nearest(context.getParent().orElseThrow()));
  }

  private static TestCluster start(WithSynod wanted) {
    Config settings = ConfigFactory.parseString(wanted.config());
    return switch (wanted.voters()) {
      case 1 -> TestCluster.oneVoter(settings);
      case 3 -> TestCluster.threeVoters(settings);
      default ->
          throw new ExtensionConfigurationException(
              "@WithSynod takes 1 or 3 voters, not " + wanted.voters());
    };
  }
}
