/**
 * The cluster's metadata as every node sees it: an immutable image, built by applying the committed log on the node's
 * loop. Images may be read from any thread.
 */
@NullMarked
package dev.millrace.metadata;

import org.jspecify.annotations.NullMarked;
