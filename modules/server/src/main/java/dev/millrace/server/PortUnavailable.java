package dev.millrace.server;

import dev.millrace.proto.Address;
import dev.millrace.server.settings.ServerSettings;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.StandardSocketOptions;
import java.net.UnknownHostException;
import java.nio.channels.SocketChannel;
import java.util.Locale;
import java.util.Map;

/** A node cannot listen where its settings say. */
public final class PortUnavailable extends IOException {
    private static final long serialVersionUID = 1;

    private PortUnavailable(String message, IOException cause) {
        super(message, cause);
    }

    /** Binds each of the node's ports for a moment, without listening, and throws for the first that fails. */
    public static void check(ServerSettings settings) throws PortUnavailable {
        for (Map.Entry<String, Address> port : settings.ports().entrySet()) {
            Address address = port.getValue();
            try (SocketChannel socket = SocketChannel.open()) {
                socket.setOption(StandardSocketOptions.SO_REUSEADDR, true);
                socket.bind(new InetSocketAddress(InetAddress.getByName(address.host()), address.port()));
            } catch (IOException e) {
                throw new PortUnavailable("Cannot listen on " + address + " for " + port.getKey() + ": " + why(e), e);
            }
        }
    }

    private static String why(IOException cause) {
        return cause instanceof UnknownHostException
                ? "the host's name does not resolve"
                : String.valueOf(cause.getMessage()).toLowerCase(Locale.ROOT);
    }
}
