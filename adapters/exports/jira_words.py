"""The headers and stock words of Jira's CSV export, in its main languages."""

import re

from adapters.exports.names import plain

# By `plain` English header. Cloud and Data Center differ, and so do their versions.
_HEADERS = {
    "summary": "Resumen|Résumé|Resumo|Zusammenfassung|Podsumowanie|Тема|要約",
    "issuekey": "Clave de incidencia|Clé de ticket|Chave da item|Chave do item|Vorgangsschlüssel"
    "|Klucz zgłoszenia|Ключ проблемы|Ключ задачи|課題キー",
    "issueid": "ID de la incidencia|ID de ticket|ID da item|ID do item|Vorgangs-ID|Id. zgłoszenia"
    "|Идентификатор проблемы|Идентификатор задачи|課題ID",
    "issuetype": "Tipo de Incidencia|Type de ticket|Tipo de item|Vorgangstyp|Typ zgłoszenia"
    "|Тип задачи|課題タイプ",
    "status": "Estado|État|Статус|ステータス",
    "projectkey": "Clave del proyecto|Clé de projet|Chave do projeto|Projektschlüssel"
    "|Klucz projektu|Ключ проекта|プロジェクトキー",
    "priority": "Prioridad|Priorité|Prioridade|Priorität|Priorytet|Приоритет|優先度",
    "resolution": "Resolución|Résolution|Resolução|Lösung|Rozwiązanie|Решение|解決状況",
    "assignee": "Persona asignada|Responsable|Personne assignée|Responsável|Zugewiesene Person"
    "|Bearbeiter|Osoba przypisana|Исполнитель|担当者",
    "assigneeid": "ID de la persona asignada|ID de la personne assignée|ID do responsável"
    "|ID der zugewiesenen Person",
    "reporter": "Informador|Rapporteur|Relator|Autor|Osoba zgłaszająca|Автор|報告者",
    "reporterid": "ID del informador|ID de rapporteur|ID do relator|ID des Autors",
    "created": "Creada|Création|Criado|Erstellt|Utworzono|Создано|作成日",
    "updated": "Actualizada|Mise à jour|Atualizado(a)|Atualizado|Aktualisiert|Zaktualizowano"
    "|Обновлено|更新日",
    "resolved": "Resuelta|Résolu|Resolvido|Erledigt|Rozwiązane|Дата решения|解決日",
    "description": "Descripción|Descrição|Beschreibung|Opis|Описание|説明",
    "components": "Componentes|Composants|Komponenten|Komponenty|Компоненты|コンポーネント",
    "affectsversions": "Versiones afectadas|Versions affectées|Versões afetadas"
    "|Betroffene Versionen|影響バージョン",
    "labels": "Etiquetas|Étiquettes|Categorias|Stichwörter|Etykiety|Метки|ラベル",
    "comment": "Comentario|Commentaire|Comentar|Comentário|Kommentar|Komentarz"
    "|Комментарий|コメント",
    "securitylevel": "Nivel de Seguridad|Niveau de sécurité|Nível de Segurança|Sicherheitsstufe"
    "|Poziom zabezpieczeń|Уровень безопасности|セキュリティレベル",
    "statuscategory": "Categoría de estado|Catégorie d'état|Categoria do status|Statuskategorie",
    "statuscategorychanged": "Catégorie d'état modifiée|Categoria do status alterada",
    # These come before a name in brackets.
    "customfield": "Campo personalizado|Champs personnalisés|Benutzerdefinierte Felder",
    "outwardissuelink": "Lien de ticket sortant",
    "inwardissuelink": "Lien du ticket entrant",
}
_ENGLISH = {plain(title): name for name, titles in _HEADERS.items() for title in titles.split("|")}

# The status category Done, and the stock statuses in it.
DONE = frozenset(
    {"done", "closed", "resolved", "listo", "finalizada", "finalizado", "terminé", "terminée"}
    | {"itensconcluídos", "concluído", "fertig", "erledigt", "gotowe", "готово", "完了"}
)
UNRESOLVED = frozenset(
    {"unresolved", "sinresolver", "nonrésolu", "nãoresolvido", "nichterledigt", "未解決"}
)


def in_english(header: str) -> str:
    """Return the header as `plain` English, or just `plain` if it is not known."""
    start, rest = re.split(r"(?=\()|$", header, maxsplit=1)
    if plain(header) in _ENGLISH:
        return _ENGLISH[plain(header)]
    return _ENGLISH.get(plain(start), plain(start)) + plain(rest)


def is_read(name: str) -> bool:
    """Tell whether Jira's CSV has a column of this English name that the bot reads."""
    return name.startswith(("customfield", "outwardissuelink", "inwardissuelink")) or (
        name in _HEADERS
    )
