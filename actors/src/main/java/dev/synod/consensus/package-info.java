/**
 * The three logged layers: Cachin, Guerraoui and Rodrigues, Algorithms 5.8 to 5.11, over a sequence
 * of slots. Internal.
 */
@NullMarked
package dev.synod.consensus;

import org.jspecify.annotations.NullMarked;
