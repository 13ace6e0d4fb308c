package dev.synod.app.lease;

import java.sql.Connection;
import java.sql.SQLException;

/** The store in docs/embedding.md. */
final class FencedStore {
  private final Connection database;

  FencedStore(Connection database) {
    this.database = database;
  }

  /** False if a later holder has written. The check and the write are one atomic statement. */
  boolean write(String job, String progress, long token) throws SQLException {
    try (var update =
        database.prepareStatement(
            "UPDATE jobs SET progress = ?, token = ? WHERE name = ? AND token <= ?")) {
      update.setString(1, progress);
      update.setLong(2, token);
      update.setString(3, job);
      update.setLong(4, token);
      return update.executeUpdate() == 1;
    }
  }
}
