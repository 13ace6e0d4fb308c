package dev.synod.testkit;

import java.lang.annotation.Documented;
import java.lang.annotation.ElementType;
import java.lang.annotation.Inherited;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;
import org.junit.jupiter.api.extension.ExtendWith;

/**
 * A JUnit 5 extension that fills parameters of the types {@link TestCluster} and {@link
 * dev.synod.cluster.Synod}. Each test that has one gets a new cluster, which is closed after it. If
 * a {@code BeforeAll} method or the constructor has one, the tests of the class share that cluster.
 *
 * <pre>
 * &#64;WithSynod(voters = 3)
 * class OrdersTest {
 *   &#64;Test
 *   void survivesARestart(TestCluster cluster) { ... }
 * }
 * </pre>
 */
@Documented
@Inherited
@Retention(RetentionPolicy.RUNTIME)
@Target({ElementType.TYPE, ElementType.METHOD})
@ExtendWith(SynodExtension.class)
public @interface WithSynod {
  /** One or three. */
  int voters() default 1;

  /** Settings in HOCON, which outrank {@code application.conf}. They may include a resource. */
  String config() default "";
}
