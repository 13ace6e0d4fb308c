package dev.synod.internal.storage;

import com.typesafe.config.Config;

/**
 * The Pekko Persistence plugins that hold a voter's memory.
 *
 * @param config the plugins' settings, where the actor system's own configuration lacks them
 */
public record Plugins(String journal, String snapshotStore, Config config) {}
