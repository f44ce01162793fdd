/**
 * A member of a consumer group. {@link dev.millrace.client.internal.group.Member} is the polling thread's half, and the
 * way in; the rest runs on the transport's thread. Nothing here waits, so a simulator can run both on one. Not API.
 */
@NullMarked
package dev.millrace.client.internal.group;

import org.jspecify.annotations.NullMarked;
