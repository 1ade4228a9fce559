/* :name=catstream :description=Teaches catstream each translation as you leave its segment.
 *
 * Put this file in the folder application_startup of OmegaT's scripts, and restart OmegaT.
 * It uses the custom server and the key of OmegaT's Apertium settings.
 */

import java.util.concurrent.Executors
import javax.swing.SwingUtilities
import org.omegat.core.Core
import org.omegat.core.CoreEvents
import org.omegat.core.data.SourceTextEntry
import org.omegat.core.events.IEntryEventListener
import org.omegat.core.events.IProjectEventListener
import org.omegat.util.CredentialsManager
import org.omegat.util.Log
import org.omegat.util.Preferences

class PostEditListener implements IEntryEventListener, IProjectEventListener {
    final sender = new PostEditSender()
    SourceTextEntry entry  // The active one.
    String translation  // What it had when it was entered, or last sent.

    void onEntryActivated(SourceTextEntry next) {
        sendIfChanged()
        entry = next
        translation = translationOf(next)
    }

    void onNewFile(String name) {}

    void onProjectChanged(IProjectEventListener.PROJECT_CHANGE_TYPE change) {
        if (change.name() == 'SAVE') sendIfChanged()  // The last segment is never left.
        if (change.name() == 'CLOSE') entry = null
    }

    void sendIfChanged() {
        def current = translationOf(entry)
        if (!current?.trim() || current == translation) return
        translation = current
        def project = Core.project.projectProperties
        sender.send(
            q: entry.srcText,
            s: current,
            source: project.sourceLanguage.toString(),
            target: project.targetLanguage.toString(),
            translator: Preferences.getPreferenceDefault(
                Preferences.TEAM_AUTHOR, System.getProperty('user.name')))
    }

    static String translationOf(SourceTextEntry entry) {
        entry && Core.project.projectLoaded ? Core.project.getTranslationInfo(entry).translation : null
    }
}

/** Posts in order, off the editor's thread. What the server cannot take yet goes with the next. */
class PostEditSender {
    static final TIMEOUT_MS = 40_000  // The server itself gives up after 30 s.
    final thread = Executors.newSingleThreadExecutor()
    final unsent = new LinkedList<Map>()

    void send(Map fields) {
        // Without a custom server, the address is Apertium's own.
        if (setting('custom') != 'true') return
        def address = setting('url') + '/suggest'
        def key = System.getProperty('apertium.server.key') ?:
            CredentialsManager.instance.retrieve('apertium.server.key').orElse('')
        thread.execute {
            unsent << fields
            try {
                while (unsent) {
                    post(address, unsent.first + [api_key: key])
                    unsent.removeFirst()
                }
            } catch (IOException error) {
                report("${unsent.size()} segment(s) wait to be sent: ${error.message}")
            }
        }
    }

    /** Throws if it is worth trying again. */
    static void post(String address, Map fields) {
        def form = fields.collect { name, value -> "$name=${URLEncoder.encode(value, 'UTF-8')}" }
        def call = (HttpURLConnection) new URL(address).openConnection()
        call.connectTimeout = call.readTimeout = TIMEOUT_MS
        call.doOutput = true
        call.outputStream.withWriter('UTF-8') { it << form.join('&') }
        def status = call.responseCode
        def answer = (status == 200 ? call.inputStream : call.errorStream)?.getText('UTF-8')
        if (status in [400, 413]) report("The segment was refused: $answer")
        else if (status != 200) throw new IOException("$status $answer")
    }

    static String setting(String name) {
        System.getProperty("apertium.server.$name", Preferences.getPreference("apertium.server.$name"))
    }

    static void report(String problem) {
        Log.log("catstream: $problem")
        SwingUtilities.invokeLater { Core.mainWindow.showProgressMessage("catstream: $problem") }
    }
}

def listener = new PostEditListener()
CoreEvents.registerEntryEventListener(listener)
CoreEvents.registerProjectChangeListener(listener)
SwingUtilities.invokeLater {  // A project may have opened while this script was compiled.
    if (Core.project.projectLoaded) listener.onEntryActivated(Core.editor.currentEntry)
}
