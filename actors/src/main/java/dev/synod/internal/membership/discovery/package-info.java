/** How nodes find each other, form a cluster and learn its roster. */
@NullMarked
package dev.synod.internal.membership.discovery;

import org.jspecify.annotations.NullMarked;
