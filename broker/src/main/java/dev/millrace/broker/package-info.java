/**
 * The replicas that this node holds: each leads or follows as the metadata says. Leaders take appends, push them to
 * followers and serve reads up to the high watermark. They also decide where a log starts, and how far its tombstones
 * may go. All of it runs on the node's loop.
 */
@NullMarked
package dev.millrace.broker;

import org.jspecify.annotations.NullMarked;
