package dev.millrace.cli.grpc;

import dev.millrace.cli.TestCluster;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Timeout;

/** Tests that call node 1 of the shared cluster. Their streams end with them. */
@Timeout(60)
abstract class OnSharedCluster {
    final Stubs node = new Stubs(TestCluster.shared(), 1);

    @AfterEach
    void disconnect() {
        node.close();
    }
}
