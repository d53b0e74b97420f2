"""Talking to a language model on an OpenAI-compatible server. Nothing here knows about projects.

Enter at `server.Server`, which lists a server's models and says where texts would go. `chat.Chat` asks for one JSON
reply and validates it, `prompts` words the requests, and `errors` puts a server's refusals into plain words.
"""
