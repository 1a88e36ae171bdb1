import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Scanner;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.configuration.GlobalConfiguration;
import org.apache.flink.runtime.minicluster.MiniCluster;
import org.apache.flink.runtime.minicluster.MiniClusterConfiguration;
import org.apache.flink.table.api.TableEnvironment;

/** Keeps a session cluster, and answers requests as serving.py does. A job is a file of SQL. */
public class RunFlink {
    public static void main(String[] arguments) throws Exception {
        Configuration settings = GlobalConfiguration.loadConfiguration(".");
        new MiniCluster(new MiniClusterConfiguration.Builder().setConfiguration(settings).build()).start();
        for (Scanner requests = new Scanner(System.in); requests.hasNextLine(); ) {
            List<String> failed = new ArrayList<>();
            for (String job : requests.nextLine().split(" ")) {
                try {
                    run(job, settings.clone());
                } catch (Exception error) {
                    error.printStackTrace();
                    failed.add(job);
                }
            }
            System.out.println("\nfailed jobs: " + String.join(" ", failed));
        }
    }

    private static void run(String job, Configuration settings) throws Exception {
        settings.setString("execution.target", "remote");
        settings.setString("pipeline.name", job);
        TableEnvironment tables = TableEnvironment.create(settings);
        for (String statement : Files.readString(Path.of(job + ".sql")).split(";\n\n")) {
            tables.executeSql(statement).await();
        }
    }
}
