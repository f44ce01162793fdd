/** Finding nodes, asking them things, and following who leads what. On the transport's thread. Not API. */
@NullMarked
package dev.millrace.client.internal.cluster;

import org.jspecify.annotations.NullMarked;
