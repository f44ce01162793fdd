package dev.millrace.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.millrace.metadata.NearestName;
import dev.millrace.runtime.Text;
import dev.millrace.server.settings.InvalidSettings;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.UncheckedIOException;
import java.nio.file.AccessDeniedException;
import java.nio.file.NoSuchFileException;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ExecutionException;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.slf4j.LoggerFactory;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Model.OptionSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.ParseResult;
import picocli.CommandLine.RunLast;
import picocli.CommandLine.ScopeType;
import picocli.CommandLine.UnmatchedArgumentException;

/** The entry point: finds the subcommand, runs it, and turns what goes wrong into a line and an exit code. */
@Command(
        name = "millrace",
        header = "Millrace: a replicated log that speaks gRPC and the Kafka protocol.",
        synopsisSubcommandLabel = "COMMAND",
        footerHeading = "%nStart with 'millrace dev'. Each command explains itself with --help.%n")
public final class Main {
    static final int FAILED = 1;
    /** The command line or the settings are wrong, and nothing was done. */
    static final int MISUSED = 2;

    static final String EXAMPLES = "%nExamples:%n";

    /** In a module above this one, which the launcher adds to the class path. */
    private static final String CHAOS_COMMAND = "dev.millrace.chaos.ChaosCommand";

    @SuppressWarnings("UnusedVariable") // read by picocli
    @Option(
            names = {"-h", "--help"},
            usageHelp = true,
            scope = ScopeType.INHERIT,
            order = 100,
            description = "Show this help.")
    private boolean help;

    @SuppressWarnings("UnusedVariable") // read by picocli
    @Option(names = "--version", versionHelp = true, description = "Show the version.")
    private boolean version;

    private Main() {}

    public static void main(String[] arguments) {
        System.exit(run(Terminal.ofProcess(), arguments));
    }

    static int run(Terminal terminal, String... arguments) {
        CommandLine line = new CommandLine(new Main());
        Map<String, Supplier<Object>> commands = commands(terminal);
        // Each command costs reflection at start-up, so only help and suggestions load them all.
        Supplier<Object> named = arguments.length == 0 ? null : commands.get(arguments[0]);
        (named == null ? commands.values() : List.of(named)).forEach(command -> line.addSubcommand(command.get()));
        line.getCommandSpec().version("millrace " + Main.class.getPackage().getImplementationVersion());
        return line.setOut(new PrintWriter(terminal.out(), true, UTF_8))
                .setErr(new PrintWriter(terminal.err(), true, UTF_8))
                .setExpandAtFiles(false)
                .setCaseInsensitiveEnumValuesAllowed(true)
                .setExecutionStrategy(Main::execute)
                .setParameterExceptionHandler((e, unused) -> misused(e, terminal))
                .setExecutionExceptionHandler((e, command, parsed) -> failed(e, terminal))
                .execute(withHelpAsOption(arguments));
    }

    /** Commas alone, as from "$A,$B" with neither set, would split into an empty list, which mostly means "all". */
    private static int execute(ParseResult parsed) {
        for (CommandLine command : parsed.asCommandLineList()) {
            for (OptionSpec option : command.getParseResult().matchedOptions()) {
                if (!option.splitRegex().isEmpty()
                        && option.originalStringValues().stream().anyMatch(value -> value.matches(",+"))) {
                    throw new ParameterException(command, option.longestName() + " has only commas");
                }
            }
        }
        return new RunLast().execute(parsed);
    }

    /** No arguments, and {@code help topic create}, ask for help too. */
    private static String[] withHelpAsOption(String[] arguments) {
        boolean asks = arguments.length == 0 || arguments[0].equals("help");
        return asks
                ? Stream.concat(Arrays.stream(arguments).skip(1), Stream.of("--help"))
                        .toArray(String[]::new)
                : arguments;
    }

    private static Map<String, Supplier<Object>> commands(Terminal terminal) {
        Map<String, Supplier<Object>> commands = new LinkedHashMap<>();
        commands.put("dev", () -> new DevCommand(terminal));
        commands.put("server", () -> new ServerCommand(terminal));
        commands.put("topic", () -> TopicCommand.withSubcommands(terminal));
        commands.put("group", () -> GroupCommand.withSubcommands(terminal));
        commands.put("cluster", () -> ClusterCommand.withSubcommands(terminal));
        commands.put("produce", () -> new ProduceCommand(terminal));
        commands.put("consume", () -> new ConsumeCommand(terminal));
        commands.put("log", () -> LogCommand.withSubcommands(terminal));
        commands.put("metadata", () -> MetadataCommand.withSubcommands(terminal));
        commands.put(
                "bench",
                () -> new CommandLine(new BenchCommand(terminal))
                        .addSubcommand(new BenchGroupsCommand(terminal))
                        .addSubcommand(new BenchHistoryCommand(terminal))
                        .addSubcommand(new BenchCompactionCommand(terminal)));
        if (Main.class.getResource("/" + CHAOS_COMMAND.replace('.', '/') + ".class") != null) {
            commands.put("chaos", Main::chaosCommand);
        }
        return commands;
    }

    private static Object chaosCommand() {
        try {
            return Class.forName(CHAOS_COMMAND).getConstructor().newInstance();
        } catch (ReflectiveOperationException e) {
            throw new LinkageError("The chaos suite does not match this build", e);
        }
    }

    private static int misused(ParameterException problem, Terminal terminal) {
        CommandLine line = problem.getCommandLine();
        String advice = "See '" + line.getCommandSpec().qualifiedName() + " --help'.";
        String what = problem.getMessage();
        if (problem instanceof UnmatchedArgumentException unmatched
                && !unmatched.getUnmatched().isEmpty()) {
            String word = unmatched.getUnmatched().get(0);
            Set<String> known = unmatched.isUnknownOption()
                    ? line.getCommandSpec().optionsMap().keySet()
                    : line.getSubcommands().keySet();
            what = (unmatched.isUnknownOption()
                            ? "Unknown option "
                            : known.isEmpty() ? "Unexpected argument " : "Unknown command ")
                    + Text.quote(word);
            advice = NearestName.to(word, known)
                    .map(name -> "Did you mean " + name + "?")
                    .orElse(advice);
        }
        terminal.report(what + ". " + advice);
        return MISUSED;
    }

    private static int failed(Exception problem, Terminal terminal) {
        if (problem instanceof InvalidSettings) {
            String.valueOf(problem.getMessage()).lines().forEach(terminal::report);
            return MISUSED;
        } else if (problem instanceof IOException io && Terminal.isClosedPipe(io)) {
            return 0;
        }
        LoggerFactory.getLogger(Main.class).debug("The command failed", problem);
        terminal.report(describe(problem));
        return problem instanceof Misuse ? MISUSED : FAILED;
    }

    static String describe(Throwable problem) {
        if ((problem instanceof CompletionException
                        || problem instanceof ExecutionException
                        || problem instanceof UncheckedIOException)
                && problem.getCause() != null) {
            return describe(problem.getCause());
        } else if (problem instanceof NoSuchFileException) {
            return "No such file or folder: " + problem.getMessage();
        } else if (problem instanceof AccessDeniedException) {
            return "Permission denied: " + problem.getMessage();
        }
        return problem.getMessage() == null ? problem.toString() : problem.getMessage();
    }
}
