package dev.synod.internal.timers;

import dev.synod.internal.Encoded;

/** Takes a slot, whose stamp lets timers fire. It is safe to lose, to repeat and to send early. */
public record TimersDue(long due) implements Encoded {}
