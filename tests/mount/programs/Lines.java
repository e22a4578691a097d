import java.io.FileWriter;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;

/** Moves a header and a row into place, then opens the file for another. */
public class Lines {
    public static void main(String[] words) throws IOException {
        Path draft = Files.createTempFile(Path.of("."), "a", ".tmp");
        Files.writeString(draft, "ID,NOTE\n1,note 1\n");
        Files.move(draft, Path.of("a.csv"), StandardCopyOption.ATOMIC_MOVE);
        try (FileWriter file = new FileWriter("a.csv", true)) {
            file.write("2,note 2\n");
        }
    }
}
