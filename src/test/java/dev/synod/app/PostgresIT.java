package dev.synod.app;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.synod.app.local.LocalCluster;
import dev.synod.app.local.LocalNode;
import java.io.IOException;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.CleanupMode;
import org.junit.jupiter.api.io.TempDir;

/** Needs the profile {@code postgres} and an empty database. {@code .ci/postgres} provides both. */
class PostgresIT {
  @Test
  void votersKeepTheirMemoryInPostgres(@TempDir(cleanup = CleanupMode.ON_SUCCESS) Path home)
      throws IOException, SQLException {
    String url = System.getenv("SYNOD_POSTGRES_URL");
    assertThat(url).as("the variable SYNOD_POSTGRES_URL").isNotBlank();
    try (var database = DriverManager.getConnection(url);
        var cluster = new LocalCluster(home, "a", "b", "c")) {
      createTables(database);
      var load = new Load(cluster);
      cluster.configure("include required(classpath(\"postgres.conf\"))");
      cluster.start(cluster.nodes());
      cluster.awaitReady();

      load.during(
          () -> {
            LocalNode leader = cluster.leader();
            leader.kill();
            load.awaitProgress();
            cluster.start(leader);
            LocalCluster.await("each voter to cut its log", () -> votersWithCutLogs(database) == 3);

            cluster.nodes().forEach(LocalNode::kill);
            cluster.start(cluster.nodes());
          });

      assertThat(cluster.nodes()).allSatisfy(node -> assertThat(node.dataDir()).doesNotExist());
    }
  }

  private static void createTables(Connection database) throws IOException, SQLException {
    try (var schema =
            PostgresIT.class.getResourceAsStream("/schema/postgres/postgres-create-schema.sql");
        var statement = database.createStatement()) {
      for (String sql : new String(schema.readAllBytes(), UTF_8).strip().split(";", 0)) {
        statement.execute(sql);
      }
    }
  }

  /** So that the last recovery needs both a snapshot and the events after it. */
  private static int votersWithCutLogs(Connection database) {
    String query =
        """
        select count(distinct split_part(persistence_id, '/', 2)) from snapshot s
        where persistence_id like '%ledger%' and not exists (
          select from event_journal e
          where e.persistence_id = s.persistence_id and e.sequence_number = 1)
        """;
    try (var statement = database.createStatement();
        var rows = statement.executeQuery(query)) {
      rows.next();
      return rows.getInt(1);
    } catch (SQLException e) {
      throw new AssertionError(e);
    }
  }
}
