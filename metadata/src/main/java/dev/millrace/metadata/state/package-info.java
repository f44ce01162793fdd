/**
 * The records of the metadata log, the immutable state that they build, and its snapshots. States are built on the
 * node's loop, and may be read from any thread.
 */
@NullMarked
package dev.millrace.metadata.state;

import org.jspecify.annotations.NullMarked;
