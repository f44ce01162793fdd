package dev.millrace.cli;

import java.io.IOException;
import java.util.concurrent.Callable;
import picocli.CommandLine.Mixin;

/** A command that talks to a cluster. It succeeds unless it throws. */
abstract class ClientCommand implements Callable<Integer> {
    final Terminal terminal;

    @Mixin
    final ClusterOptions cluster;

    ClientCommand(Terminal terminal) {
        this.terminal = terminal;
        this.cluster = new ClusterOptions(terminal);
    }

    abstract void run() throws IOException, InterruptedException;

    @Override
    public final Integer call() throws IOException, InterruptedException {
        run();
        return 0;
    }
}
