package dev.synod.internal.builtin.keyvalue;

import dev.synod.internal.Encoded;
import java.util.Optional;

/**
 * The event for one key.
 *
 * @param value empty if the key was deleted or has expired
 * @param last whether it is the last event of its command
 */
public record Changed(String key, Optional<StoredValue> value, boolean last) implements Encoded {}
