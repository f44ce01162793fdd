/**
 * The calling side of the CONTROL lane: a broker's session and the admin calls, over one link that follows the
 * controller. All on the node's loop.
 */
@NullMarked
package dev.millrace.metadata.session;

import org.jspecify.annotations.NullMarked;
