package dev.synod.testkit;

import java.io.File;
import java.io.IOException;
import java.lang.reflect.InvocationTargetException;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.LongFunction;
import javax.tools.ToolProvider;
import org.junit.jupiter.api.BeforeEach;

/**
 * The program behind {@code mutants/run}. All mutants share one JVM, so that Pekko and the compiler
 * warm up once, and each gets Synod's classes afresh with its own in front.
 */
final class MutantRunner {
  private static final String CLASS_PATH = System.getProperty("java.class.path");
  private static final long SEEDS = Long.getLong("seeds", 2000);
  private static final long FEW_SEEDS = Long.getLong("few-seeds", 100);

  private MutantRunner() {}

  public static void main(String[] names) throws Exception {
    List<Mutant> all = Mutant.all(Path.of(""));
    var chosen = new ArrayList<>(names.length == 0 ? all : List.of());
    for (String name : names) {
      chosen.add(
          all.stream()
              .filter(mutant -> mutant.name().equals(name))
              .findFirst()
              .orElseThrow(() -> new IllegalArgumentException(name + " is not one of " + all)));
    }
    var unexpected = new ArrayList<Mutant>();
    for (Mutant mutant : chosen) {
      long seeds = mutant.isDeclaredHarmless() ? FEW_SEEDS : SEEDS;
      Optional<String> caught = hunt(mutant, seeds);
      System.out.printf(
          "%-32s %s%s%n",
          mutant,
          caught.orElse("survived " + seeds + " seeds"),
          mutant.isDeclaredHarmless() ? " (declared harmless)" : "");
      if (caught.isPresent() == mutant.isDeclaredHarmless()) {
        unexpected.add(mutant);
      }
    }
    System.out.println(unexpected.isEmpty() ? "All as declared" : "Not as declared: " + unexpected);
    System.exit(unexpected.isEmpty() ? 0 : 1);
  }

  private static Path compile(Mutant mutant) throws IOException {
    Path work = Files.createDirectories(Path.of("testkit/target/mutants"));
    Path classes = Files.createTempDirectory(work, mutant.name());
    var arguments = new ArrayList<>(List.of("-proc:none", "-parameters", "-cp", CLASS_PATH));
    for (var source : mutant.apply().entrySet()) {
      Path file = classes.resolve(Path.of(source.getKey()).getFileName());
      arguments.add(Files.writeString(file, source.getValue()).toString());
    }
    arguments.addAll(List.of("-d", classes.toString()));
    if (ToolProvider.getSystemJavaCompiler().run(null, null, null, arguments.toArray(String[]::new))
        != 0) {
      throw new IllegalStateException(mutant + " does not compile");
    }
    return classes;
  }

  @SuppressWarnings("unchecked") // Search is loaded a second time, so only its interface is shared.
  private static Optional<String> hunt(Mutant mutant, long seeds) throws Exception {
    var urls = new ArrayList<>(List.of(compile(mutant).toUri().toURL()));
    for (String entry : CLASS_PATH.split(File.pathSeparator, -1)) {
      urls.add(Path.of(entry).toUri().toURL());
    }
    try (var loader = new SynodFirst(urls)) {
      Thread.currentThread().setContextClassLoader(loader);
      if (mutant.script().isPresent()) {
        return runScript(loader, mutant.script().get());
      }
      Object search = loader.loadClass(Search.class.getName()).getConstructor().newInstance();
      return ((LongFunction<Optional<String>>) search).apply(seeds);
    }
  }

  private static Optional<String> runScript(ClassLoader loader, String script)
      throws ReflectiveOperationException {
    String[] names = script.split("#", 2);
    Class<?> type = loader.loadClass(MutantRunner.class.getPackageName() + "." + names[0]);
    var constructor = type.getDeclaredConstructor();
    var test = type.getDeclaredMethod(names[1]);
    constructor.setAccessible(true);
    test.setAccessible(true);
    Object instance = constructor.newInstance();
    // Outside the try, since a script that cannot begin has caught nothing.
    for (var method : type.getDeclaredMethods()) {
      if (method.isAnnotationPresent(BeforeEach.class)) {
        method.setAccessible(true);
        method.invoke(instance);
      }
    }
    try {
      test.invoke(instance);
      return Optional.empty();
    } catch (InvocationTargetException failed) {
      return Optional.of(script + ": " + failed.getCause().toString().replaceAll("\\s+", " "));
    }
  }

  /** Runs the seeds from 1 on, and describes the first failure. */
  public static final class Search implements LongFunction<Optional<String>> {
    @Override
    public Optional<String> apply(long seeds) {
      return Simulator.builtIn().run(1, seeds, 1, done -> {}).failures().stream()
          .findFirst()
          .map(f -> "seed %d: %s".formatted(f.seed(), f.message().lines().findFirst().orElse("")));
    }
  }

  private static final class SynodFirst extends URLClassLoader {
    SynodFirst(List<URL> urls) {
      super(urls.toArray(URL[]::new));
    }

    @Override
    protected synchronized Class<?> loadClass(String name, boolean resolve)
        throws ClassNotFoundException {
      if (!name.startsWith("dev.synod.")) {
        return super.loadClass(name, resolve);
      }
      Class<?> loaded = findLoadedClass(name);
      return loaded != null ? loaded : findClass(name);
    }
  }
}
