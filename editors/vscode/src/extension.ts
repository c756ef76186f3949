// Starts `spvgen lsp`, and adds what the protocol lacks: a picker, dimming and read-only views.
import * as path from "node:path";
import * as vscode from "vscode";
import { ExecuteCommandRequest, LanguageClient, Range } from "vscode-languageclient/node";

interface Variants {
  chosen: string | null;
  variants: string[];
  leftOut: Range[];
}

const viewExtensions = { glsl: "glsl", spirv: "spvasm", cost: "txt" };
const viewScheme = "spvgen";
const viewTexts = new Map<string, string>();
const viewChanged = new vscode.EventEmitter<vscode.Uri>();
const dimmed = vscode.window.createTextEditorDecorationType({ opacity: "0.45" });
const status = vscode.window.createStatusBarItem(vscode.StatusBarAlignment.Right, 100);
let client: LanguageClient | undefined;

function uriOf(editor: vscode.TextEditor): string {
  return editor.document.uri.toString();
}

async function variantsOf(editor: vscode.TextEditor | undefined): Promise<Variants | null> {
  return editor && client?.isRunning()
    ? client.sendRequest("spvgen/variants", { textDocument: { uri: uriOf(editor) } })
    : null;
}

async function refresh(): Promise<void> {
  for (const editor of vscode.window.visibleTextEditors) {
    const found = await variantsOf(editor);
    const ranges = (found?.leftOut ?? []).map(
      ({ start, end }) => new vscode.Range(start.line, start.character, end.line, end.character),
    );
    editor.setDecorations(dimmed, ranges);
    if (editor === vscode.window.activeTextEditor && found?.chosen) {
      status.text = `$(versions) ${found.chosen}`;
      status.tooltip = `One of ${String(found.variants.length)} variants`;
      status.show();
    } else if (editor === vscode.window.activeTextEditor) {
      status.hide();
    }
  }
}

async function execute(command: string, editor: vscode.TextEditor, word: string): Promise<unknown> {
  return client?.sendRequest(ExecuteCommandRequest.type, {
    command,
    arguments: [uriOf(editor), word],
  });
}

async function pickVariant(): Promise<void> {
  const editor = vscode.window.activeTextEditor;
  const found = await variantsOf(editor);
  if (!editor || !found?.chosen) {
    throw new Error("no shader is made from this file");
  }
  const name = await vscode.window.showQuickPick(found.variants, { placeHolder: found.chosen });
  if (name) {
    await execute("spvgen.choose", editor, name);
  }
}

async function show(kind: string, extension: string): Promise<void> {
  const editor = vscode.window.activeTextEditor;
  const found = await variantsOf(editor);
  if (!editor || !found?.chosen) {
    throw new Error("no shader is made from this file");
  }
  const uri = vscode.Uri.from({ scheme: viewScheme, path: `/${found.chosen}.${extension}` });
  viewTexts.set(uri.path, String(await execute("spvgen.show", editor, kind)));
  viewChanged.fire(uri);
  await vscode.window.showTextDocument(uri, { viewColumn: vscode.ViewColumn.Beside });
}

async function restart(): Promise<void> {
  await deactivate();
  const settings = vscode.workspace.getConfiguration("spvgen");
  const command = settings.get("path", "spvgen");
  const args = ["lsp", ...settings.get<string[]>("arguments", [])];
  // Windows seeks a program in the working directory first, so that must not be an untrusted one.
  const options = vscode.workspace.isTrusted ? {} : { cwd: path.dirname(process.execPath) };
  const documentSelector = ["glsl", "yaml", "python"].map((language) => ({
    scheme: "file",
    language,
  }));
  client = new LanguageClient("spvgen", "spvgen", { command, args, options }, { documentSelector });
  client.registerFeature({
    fillClientCapabilities: (capabilities) => {
      capabilities.experimental = { spvgen: true };
    },
    initialize: () => undefined,
    getState: () => ({ kind: "static" }),
    clear: () => undefined,
  });
  client.onNotification("spvgen/checked", () => void refresh());
  await client.start();
}

export async function activate(context: vscode.ExtensionContext): Promise<void> {
  status.command = "spvgen.pickVariant";
  context.subscriptions.push(
    status,
    dimmed,
    vscode.commands.registerCommand("spvgen.pickVariant", pickVariant),
    vscode.commands.registerCommand("spvgen.restart", restart),
    ...Object.entries(viewExtensions).map(([kind, extension]) =>
      vscode.commands.registerCommand(`spvgen.show.${kind}`, () => show(kind, extension)),
    ),
    vscode.workspace.registerTextDocumentContentProvider(viewScheme, {
      onDidChange: viewChanged.event,
      provideTextDocumentContent: (uri) => viewTexts.get(uri.path),
    }),
    vscode.window.onDidChangeActiveTextEditor(refresh),
    vscode.workspace.onDidChangeConfiguration(async (change) => {
      if (change.affectsConfiguration("spvgen")) {
        await restart();
      }
    }),
  );
  await restart();
}

export async function deactivate(): Promise<void> {
  if (client?.isRunning()) {
    await client.stop();
  }
}
