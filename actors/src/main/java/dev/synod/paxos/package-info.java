/** The book's modules, one typed actor each: links, broadcast, Ω, and Algorithms 5.8 to 5.11. */
@NullMarked
package dev.synod.paxos;

import org.jspecify.annotations.NullMarked;
