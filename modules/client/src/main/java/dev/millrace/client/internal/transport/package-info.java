/** Time, the I/O thread and calls to nodes: all that the SDK's protocol logic knows of the world. Not API. */
@NullMarked
package dev.millrace.client.internal.transport;

import org.jspecify.annotations.NullMarked;
