/** Reads and checks the settings. */
@NullMarked
package dev.synod.cluster.internal.config;

import org.jspecify.annotations.NullMarked;
