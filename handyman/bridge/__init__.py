"""Lets a model that has no MCP client use tools. docs/bridge.md is the manual."""

from handyman.bridge.library import MCPBridge
from handyman.bridge.records import BridgeResult, CallRecord, MCPToolDef

__all__ = ["BridgeResult", "CallRecord", "MCPBridge", "MCPToolDef"]
