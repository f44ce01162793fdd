/**
 * The producer's protocol. Callers' threads fill the buffers; everything else runs on the transport's thread and
 * reaches time and nodes only through the transport. Not API.
 */
@NullMarked
package dev.millrace.client.internal.produce;

import org.jspecify.annotations.NullMarked;
